// Single and double percent signs, from a macro and from joined literals, with and without operands.
// launch: grid=1 block=4
// expect: out = [4, 5, 6, 7]

#define READ(reg, into) asm volatile("mov.u32 %0, %" #reg ";" : "=r"(into))
kernel void k(global int *out) {
  int lane, size;
  READ(laneid, lane);
  asm volatile(".reg .u32 width; mov.u32 width, %ntid.x;");
  asm volatile("{ .reg .u32 %zero; mov.u32 %zero, %%ctaid.x; add.u32 %0, width, %zero; }" : "=r"(size));
  out[lane] = size + lane;
}
