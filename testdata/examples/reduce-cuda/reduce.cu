// Each block sums its part of `values`. Its size is a power of two, and it is launched with
// an int of shared memory for each of its threads.
__global__ void reduce(const int *values, int *sums) {
  extern __shared__ int scratch[];
  unsigned thread = threadIdx.x;
  scratch[thread] = values[blockIdx.x * blockDim.x + thread];

  for (unsigned stride = blockDim.x / 2; stride > 0; stride /= 2) {
    __syncthreads();
    if (thread < stride) {
      scratch[thread] += scratch[thread + stride];
    }
  }
  if (thread == 0) {
    sums[blockIdx.x] = scratch[0];
  }
}
