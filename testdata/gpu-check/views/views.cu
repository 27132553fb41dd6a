__global__ void blend(cudaTextureObject_t from, cudaSurfaceObject_t to) {
  float4 texel;
  asm("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
      : "=f"(texel.x), "=f"(texel.y), "=f"(texel.z), "=f"(texel.w) : "l"(from), "f"(1.0f), "f"(1.5f));
  asm volatile("sust.b.2d.b32.trap [%0, {%1, %2}], {%3};" :: "l"(to), "r"(4), "r"(0), "r"(__float_as_int(texel.x)));
}

struct alignas(64) TensorMap { long opaque[16]; };

__global__ void store_tile(const __grid_constant__ TensorMap map) {
  __shared__ alignas(128) int tile[8];
  for (int i = 0; i < 8; i++) tile[i] = i + 1;
  asm volatile("fence.proxy.async;\n"
               "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {4, 1}], [%1];\n"
               "cp.async.bulk.commit_group;\n cp.async.bulk.wait_group 0;"
               :: "l"(&map), "r"((unsigned)__cvta_generic_to_shared(tile)) : "memory");
}
