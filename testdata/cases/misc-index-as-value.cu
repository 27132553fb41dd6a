// threadIdx and blockDim are copied whole, which takes the address of a weak declaration.
// launch: grid=1 block=4
// expect: out = [40, 41, 42, 43]

extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  dim3 size = blockDim;
  uint3 place = threadIdx;
  out[t] = 10 * size.x + place.x;
}
