// No kernel reaches the faulty statements, so nvcc never checks them.
// launch: grid=1 block=1
// expect: out = [5]
template <class T> __device__ void never(T x) { asm("mov.b32 %0, %2;" : "=r"(x) : "r"(1)); }
inline __device__ void unused(int x) { asm("" ::"?"(x), "z"(x)); }
static __device__ void from_unused(int x) { asm("%[missing]" ::"r"(x)); }
inline __device__ void caller() { from_unused(1); }
__global__ void k(int *out) { *out = 5; }
