// vote without .sync in a full warp: ballot, any and all of "lane is 0, 5 or 10".
// launch: grid=1 block=32
// expect: out = [1057, 1, 0]
// stock: ptxas: Instruction 'vote' without '.sync' is not supported on .target sm_70 and higher from PTX ISA version 6.4

extern "C" __global__ void k(int *out) {
  int t = threadIdx.x, hit = (t == 0 || t == 5 || t == 10), mask, any, all;
  asm volatile("{ .reg .pred c, y, z; setp.ne.s32 c, %3, 0;\n" // <- warp-sync
               "vote.ballot.b32 %0, c;\n"
               "vote.any.pred y, c; selp.s32 %1, 1, 0, y;\n"
               "vote.all.pred z, c; selp.s32 %2, 1, 0, z; }"
               : "=r"(mask), "=r"(any), "=r"(all) : "r"(hit));
  if (t == 0) { out[0] = mask; out[1] = any; out[2] = all; }
}
