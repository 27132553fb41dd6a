// launch: grid=1 block=1
// args: 0
// expect: error mentioning "texture"
__global__ void k(int *out, cudaTextureObject_t texture) {
  out[0] = tex2D<float>(texture, 0.5f, 0.5f); // <- unsupported
}
