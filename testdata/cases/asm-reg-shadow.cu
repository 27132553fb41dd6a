// A braced asm block names its scratch registers %r1 and %r2, names the compiler also gives to
// operands. LLVM or PTX does not define this; the expected values are the evident intent.
// launch: grid=1 block=4
// expect: out = [20, 21, 22, 23]
// stock: no diagnostic; at -O2 the operands are given %r1 and %r2, so the block hides them and the result is never written

extern "C" __global__ void k(int *out) {
  int t = threadIdx.x, r;
  asm("{ .reg .s32 %%r1, %%r2; mov.s32 %%r1, 4; mul.lo.s32 %%r2, %%r1, 5; add.s32 %0, %%r2, %1; }" // <- asm-register
      : "=r"(r) : "r"(t));
  out[t] = r;
}
