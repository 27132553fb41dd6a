// launch: grid=1 block=1
// expect: error mentioning "dynamic parallelism"
__global__ void child(int *out) { out[0] = 1; }
__global__ void k(int *out) {
  child<<<1, 1>>>(out); // <- unsupported
}
