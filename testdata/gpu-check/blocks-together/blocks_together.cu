#include <cooperative_groups.h>
namespace cg = cooperative_groups;

__global__ void ranks(int *out) { out[blockIdx.x] = cg::this_cluster().block_rank(); }

__global__ void __cluster_dims__(2, 1, 1) own_ranks(int *out) { out[blockIdx.x] = 10 + cg::this_cluster().block_rank(); }

__global__ void handover(int *out) {
  if (blockIdx.x == 1) out[1] = 7;
  cg::this_grid().sync();
  if (blockIdx.x == 0) out[0] = out[1];
}
