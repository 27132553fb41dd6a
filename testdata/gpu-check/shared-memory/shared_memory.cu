// Reverses 60 KiB of dynamic shared memory: more than a block has unasked, and no more than any GPU gives.
constexpr int WORDS = 15 * 1024;

__global__ void reverse(int *out) {
  __shared__ int sums[4];
  extern __shared__ int words[];
  if (threadIdx.x < 4) sums[threadIdx.x] = 0;
  for (int i = threadIdx.x; i < WORDS; i += blockDim.x) words[i] = i;
  __syncthreads();
  for (int i = threadIdx.x; i < WORDS; i += blockDim.x) atomicAdd(&sums[i % 4], words[WORDS - 1 - i]);
  __syncthreads();
  if (threadIdx.x < 4) out[threadIdx.x] = sums[threadIdx.x];
}
