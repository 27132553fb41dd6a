// Asm names a variable that no other code does.
// launch: grid=1 block=4
// expect: out = [41, 42, 43, 44]

extern "C" { __device__ int base = 41; }
extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  int x;
  asm("ld.global.s32 %0, [base];" : "=r"(x));
  out[t] = x + t;
}
