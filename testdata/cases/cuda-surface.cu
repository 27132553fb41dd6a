// launch: grid=1 block=1
// args: 0
// expect: error mentioning "surface"
__global__ void k(int *out, cudaSurfaceObject_t surface) {
  surf2Dwrite(out[0], surface, 0, 0); // <- unsupported
}
