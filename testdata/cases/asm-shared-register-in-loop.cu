// Statements pass a value in a register that the first also sets, under a branch in an unrolled
// loop.
// launch: grid=1 block=4
// expect: out = [0, 3, 0, 9]

extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  int sum = 0;
  #pragma unroll
  for (int i = 0; i < 3; i++)
    if (t & 1) {
      asm(".reg .s32 carry, spare; mov.s32 carry, %0;" ::"r"(t));
      asm("add.s32 %0, %0, carry;" : "+r"(sum));
    }
  out[t] = sum;
}
