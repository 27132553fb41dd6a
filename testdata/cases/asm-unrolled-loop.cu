// A statement with a register range, a label and a closing comment is unrolled three times; it adds
// 2 + 1.
// launch: grid=1 block=4
// expect: out = [9, 10, 11, 12]

extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  #pragma unroll
  for (int i = 0; i < 3; i++)
    asm volatile(".reg .s32 v<2>; .reg .pred more; mov.s32 v0, 2;\n"
                 "$again: add.s32 %0, %0, v0; sub.s32 v0, v0, 1; setp.gt.s32 more, v0, 0; @more bra $again; // done"
                 : "+r"(t));
  out[threadIdx.x] = t;
}
