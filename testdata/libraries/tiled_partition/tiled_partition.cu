#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

// Each value's next neighbour in its tile of 8, plus the tile's sum, less the greatest of its tile of 32.
__global__ void tiled_partition(const int *in, int *out) {
    __shared__ int values[64];
    cg::thread_block block = cg::this_thread_block();
    auto warp = cg::tiled_partition<32>(block);
    auto tile = cg::tiled_partition<8>(warp);
    int id = cg::this_grid().thread_rank(), value = in[id];
    values[block.thread_rank()] = value;
    tile.sync();
    int next = values[block.thread_rank() - tile.thread_rank() + (tile.thread_rank() + 1) % tile.size()];
    int sum = value;
    for (int mask = tile.size() / 2; mask > 0; mask /= 2)
        sum += tile.shfl_xor(sum, mask);
    out[id] = next + sum - cg::reduce(warp, value, cg::greater<int>());
}
