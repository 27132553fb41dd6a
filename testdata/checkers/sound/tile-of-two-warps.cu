// Cooperative groups keep a wide tile's barrier in shared memory that the system sets up.
// launch: grid=1 block=128
// expect: out = [2016, 6112]
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

__global__ void k(int *out) {
    auto tile = cg::tiled_partition<64>(cg::this_thread_block());
    int sum = cg::reduce(tile, static_cast<int>(threadIdx.x), cg::plus<int>());
    if (tile.thread_rank() == 0)
        out[tile.meta_group_rank()] = sum;
}
