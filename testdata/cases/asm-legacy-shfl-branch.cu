// shfl and a guarded vote without .sync, inside a branch that three lanes take: lane 3 gives 30, and
// lanes 1 and 3 vote.
// launch: grid=1 block=4
// expect: out = [0, 40, 30, 40]

extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  int from = 0, mask = 0;
  if (t > 0) {
    asm volatile("shfl.idx.b32 %0, %1, 3, 31;" : "=r"(from) : "r"(10 * t)); // <- warp-sync
    asm volatile("{ .reg .pred odd; setp.ne.s32 odd, %1, 0; @odd vote.ballot.b32 %0, odd; }" : "+r"(mask) : "r"(t & 1)); // <- warp-sync
  }
  out[t] = from + mask;
}
