// launch: grid=1 block=1
// expect: error mentioning "__grid_constant__"
// only: optimized
struct alignas(64) Map { unsigned long long bits[16]; };
__device__ Map kept;
__global__ void k(int *out) {
  Map copy = kept;
  asm volatile("prefetch.tensormap [%0];" ::"l"((unsigned long long)&copy) : "memory"); // <- address-space
}
