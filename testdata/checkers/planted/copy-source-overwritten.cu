// The source of an asynchronous copy is overwritten before the wait.
// launch: grid=1 block=1

#include <cuda_pipeline.h>
extern "C" __global__ void k(int *out) {
  __shared__ int s;
  __pipeline_memcpy_async(&s, out + 1, 4); // <- race
  __pipeline_commit();
  out[1] = 9; // <- race
  __pipeline_wait_prior(0);
  out[0] = s;
}
