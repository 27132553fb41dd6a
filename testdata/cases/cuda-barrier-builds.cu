// launch: grid=1 block=1
// flags: -std=c++20
// expect: out = [1]
// `staged` has only to build.
#include <cooperative_groups.h>
#include <cuda/barrier>

__global__ void staged(int *out) {
  __shared__ int copy[64];
  __shared__ cuda::barrier<cuda::thread_scope_block> arrived;
  init(&arrived, 1);
  cuda::memcpy_async(copy, out, sizeof copy, arrived);
  arrived.arrive_and_wait();
  out[0] = copy[cooperative_groups::this_cluster().block_rank()];
}

__global__ void k(int *out) { out[0] = __cplusplus > 201703L; }
