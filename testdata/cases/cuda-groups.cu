// launch: grid=1 block=32
// expect: out = [28, 92, 156, 220, 31, 16]
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;

__global__ void k(int *out) {
  cg::thread_block block = cg::this_thread_block();
  auto tile = cg::tiled_partition<8>(block);
  int sum = cg::reduce(tile, (int)block.thread_rank(), cg::plus<int>());
  if (tile.thread_rank() == 0) out[tile.meta_group_rank()] = sum;
  block.sync();
  auto warp = cg::tiled_partition<32>(block);
  out[4] = warp.shfl(threadIdx.x, 31);
  out[5] = __popc(warp.ballot(threadIdx.x & 1));
}
