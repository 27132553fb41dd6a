// launch: grid=1 block=1
// expect: error mentioning "cudaGraphSetConditional"
__global__ void k(int *out) {
  cudaGraphSetConditional(1, *out); // <- unsupported
}
