// launch: grid=1 block=4
// expect: out = [3, 2, 1, 0]
// ptx has: cp.async
#include <cuda_pipeline.h>

__global__ void k(int *out) {
  __shared__ int staged[4];
  out[8 + threadIdx.x] = threadIdx.x;
  __pipeline_memcpy_async(&staged[threadIdx.x], &out[8 + threadIdx.x], 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  out[threadIdx.x] = staged[3 - threadIdx.x];
}
