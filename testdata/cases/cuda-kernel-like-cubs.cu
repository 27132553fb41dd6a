// Only CUB's own empty kernel is dropped.
// launch: grid=1 block=1
// kernel: EmptyKernel
// expect: out = [4]

namespace cub::mine {
template <class T> __global__ void EmptyKernel(int *out) { *out = 4; }
template __global__ void EmptyKernel<void>(int *);
}
