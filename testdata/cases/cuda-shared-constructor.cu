// launch: grid=1 block=2
// before: plain
// kernel: k<short>
// expect: out = [4, 3, 14, 12, 0]
// nvcc runs no constructor for a `__shared__` variable.
__device__ int constructed;
template <class T> struct Cell {
  T value;
  __device__ Cell() : value(9) { constructed++; }
};

__global__ void plain(int *out) {
  __shared__ Cell<int> first[2], second;
  first[threadIdx.x].value = 3 + threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = first[1 - threadIdx.x].value;
}

template <class T> __global__ void k(int *out) {
  __shared__ Cell<T> cells[2];
  __shared__ Cell<int> fixed[2];
  __shared__ Cell<T *> only_addressed;
  cells[threadIdx.x].value = 5 + threadIdx.x;
  fixed[threadIdx.x].value = 7 + threadIdx.x;
  __syncthreads();
  out[2 + threadIdx.x] = cells[1 - threadIdx.x].value + fixed[1 - threadIdx.x].value;
  out[4] = constructed + !__isShared(&only_addressed);
}
