// The instance shares this statement with its template, so clang checks it only once.
// launch: grid=1 block=1
// expect: error mentioning "invalid operand number"
template <int N> __device__ void wait() {
  asm volatile("nanosleep.u32 %1;" ::"n"(1)); // <- source-error
}
__global__ void k(int *out) { wait<1>(); }
