// launch: grid=1 block=3
// expect: out = [10, 21, 32]
// ptx lacks: .local
__global__ void k(int *out) {
  int few[3] = {out[8] + 10, out[9] + 21, out[10] + 32};
  out[threadIdx.x] = few[threadIdx.x];
}
