// A search through shared memory gives null for thread 0, and the pointer is kept in memory.
// launch: grid=1 block=2
// args: 4
// expect: out = [1, 0]

extern "C" __global__ void k(int *out, int count) {
  __shared__ int tile[4];
  if (threadIdx.x == 0)
    for (int i = 0; i < count; i++) tile[i] = i + 1;
  __syncthreads();
  int *found = nullptr;
  for (int i = 0; i < count; i++)
    if (tile[i] == threadIdx.x) found = &tile[i];
  int *volatile kept = found;
  out[threadIdx.x] = kept == nullptr;
}
