// nvcc 13.0 takes all of this, and stock clang none.
// launch: grid=1 block=1
// expect: out = [8, 3, 6]
#define UNROLLED #pragma unroll
struct Traits { using Wide = long; static constexpr int count = 3; };
template <class T> __device__ int bytes(int) { return sizeof(T); }
template <int N> __device__ int number(int) { return N; }
template <class T> __device__ void fill(int *out) {
  T::Wide zero = 0;
  out[0] = bytes<T::Wide>(zero);
  out[1] = number<T::count>(zero);
}
__global__ void k(int *out) {
  fill<Traits>(out);
#pragma unroll
  int sum = 0;
  UNROLLED
  for (int i = 0; i < 4; i++) sum += i;
  out[2] = sum;
}
