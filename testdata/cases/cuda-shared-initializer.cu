// launch: grid=1 block=1
// expect: error mentioning "__shared__"
__global__ void k(int *out) {
  __shared__ int start = 4; // <- source-error
  out[0] = start;
}
