#include <cuda_fp16.h>

template <class T, int N> __device__ T power(T x) {
    if constexpr (N == 1)
        return x;
    else
        return x * power<T, N - 1>(x);
}

// cube<float>: float_mul=2 float_mul_f32=2 integer_ops=0 branches=0 builtin_calls=0
// cube<double>: float_mul=2 float_mul_f64=2
// cube<int>: float_mul=0 integer_ops=2
template <class T> __global__ void cube(T *x) { x[threadIdx.x] = power<T, 3>(x[threadIdx.x]); }
template __global__ void cube(float *);
template __global__ void cube(double *);
void launch(int *x) { cube<<<1, 32>>>(x); }

template <class T> struct Pair {
    T a, b;
    __device__ Pair(T x) : a(x), b(x / 2) {}
    __device__ Pair operator+(Pair other) const { return other.a += a, other.b += b, other; }
    template <class F> __device__ T each(F f) const { return f(a) - f(b); }
};

// shapes::classes: float_add=3 float_mul=2 float_div=2 builtin_calls=0
namespace shapes {
__global__ void classes(float *x) {
    Pair<float> sum = Pair<float>(x[0]) + Pair<float>(x[1]);
    x[2] = sum.each([=](auto v) { return v * x[3]; });
}
} // namespace shapes

// halves: float_add=2 float_add_f16=2 float_mul_f16=1 builtin_calls=2 barriers=1
__global__ void halves(__half2 *p, __half *h, float *x) {
    p[0] += p[1];
    __syncthreads();
    h[0] = h[1] * h[2];
    x[0] = sqrtf(x[1]);
}

__device__ float sum(const float *x, int n) { return n == 0 ? 0 : x[0] + sum(x + 1, n - 1); }
// recursion: float_add=1 integer_ops=1 branches=1
__global__ void recursion(float *x, int n) { x[0] = sum(x, n); }
