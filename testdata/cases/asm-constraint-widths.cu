// Operands that are wider or narrower than their constraint: the instruction says which is right.
// launch: grid=1 block=4
// expect: out = [-2, -1, 0, 1]

extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  long wide;
  short narrow = t - 3;
  int sum;
  double real;
  asm("shl.b64 %0, %1, 40;" : "=r"(wide) : "r"(1l)); // <- asm-operand
  asm("add.s32 %0, %1, %2;" : "=r"(sum) : "r"(narrow), "r"(wide >> 40)); // <- asm-operand
  asm("mul.f32 %0, %1, %1;" : "=f"(real) : "f"(0.5)); // <- asm-operand
  out[t] = sum * real * 4;
}
