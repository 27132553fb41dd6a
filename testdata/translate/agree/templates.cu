// Templates, overloads, namespaces, references and lambdas.
#include <algorithm>
#include <array>
#include <cuda/std/limits>
#include <cuda/std/utility>
#include <type_traits>
#include <utility>

namespace one { constexpr int K = 3; __device__ int f(int x) { return x + K; } }
namespace two { constexpr int K = 5; __device__ int f(int x) { return x * K; } namespace { __device__ int f(float) { return 9; } } }
__device__ int f(short x, int by = one::K + 1) { return x - by; }
enum class Mode : unsigned char { Add = 1, Mul };
enum Plain { Add = -2, Other };
constexpr __host__ __device__ int factorial(int n) { return n ? n * factorial(n - 1) : 1; }
template <int N> struct Fib { static constexpr int value = Fib<N - 1>::value + Fib<N - 2>::value; };
template <> struct Fib<1> { static constexpr int value = 1; };
template <> struct Fib<0> { static constexpr int value = 0; };
template <class T> constexpr T seven = T(7);

template <Mode M, class T> __device__ auto combine(T a, T b) {
    if constexpr (M == Mode::Add) return a + b;
    else if constexpr (std::is_floating_point_v<T>) return a / b;
    else return a * b;
}
template <class... Ts> __device__ int sum(Ts... values) { return (0 + ... + values) * sizeof...(Ts); }
template <int (*F)(int)> __device__ int through(int x) { return F(F(x)); }
template <int N> __device__ int unrolled(int x) { return unrolled<N - 1>(x) * 3 + N; }
template <> __device__ int unrolled<0>(int x) { return x; }

__global__ void names(const int *in, int *out) {
    int v = in[threadIdx.x] % 1000;
    Mode mode = v & 1 ? Mode::Add : Mode::Mul;
    switch (mode) {
    case Mode::Add: v += Add; break;
    case Mode::Mul: { int w = Other; v *= w; }
    }
    constexpr auto chosen = two::K > 1 ? one::f : nullptr;
    out[threadIdx.x] = one::f(v) + two::f(v) + two::f(1.0f) + ::f(v) + factorial(5) + Fib<9>::value + seven<short> +
                       combine<Mode::Add>(v, 2) + combine<Mode::Mul>(v, 3) + int(combine<Mode::Mul>(8.0f, 2.0f)) +
                       sum(v, 'a', short(3)) + through<one::f>(v) + unrolled<3>(v) + chosen(v) +
                       cuda::std::numeric_limits<short>::max();
}

template <class T> __device__ void exchange(T &a, T &b) { T old = std::move(a); a = b; b = old; }
template <class T> __device__ const T &larger(const T &a, const T &b) { return a < b ? b : a; }
__device__ int changes_its_argument(const int &seen, int &changed) { changed += 5; return seen; }
template <int N> __device__ int last(const int (&array)[N]) { return array[N - 1]; }
__device__ int &pick(int &a, int &b, bool first) { return first ? a : b; }

__global__ void references(const int *in, int *out) {
    int a = in[threadIdx.x] % 50, b = 7, list[3] = {1, 2, 3};
    int &alias = a;
    const int &kept = a + 1, &most = larger(a, b);
    exchange(alias, list[2]);
    (a > b ? a : b) += 100;
    ++(a = b);
    pick(a, b, threadIdx.x & 1) *= 2;
    int seen = changes_its_argument(b, b);
    out[threadIdx.x] = a + b + kept + most + seen + last(list) + larger(in[0] % 9, 4) + larger(in[1], a) % 7 +
                       std::min(in[2], one::K) % 5 + std::max(a, 3);
}

template <class F> __device__ int twice(F &&f, int x) { return f(f(x)); }
struct Scaler {
    int scale;
    __device__ int apply(int x) {
        auto by_this = [this](int v) { return v * scale++; };
        auto by_copy = [*this](int v) { return v + scale; };
        int first = by_this(x);
        return first + by_copy(x) + scale;
    }
};

__global__ void lambdas(const int *in, int *out) {
    __shared__ int seen[64];
    constexpr int STEP = 4;
    int t = threadIdx.x, total = 0, table[2] = {t, 3};
    auto add = [&](int v) { total += v; seen[t] = total; };
    auto next = [n = t, table]() mutable { table[1]++; return n += STEP + table[1]; };
    auto generic = [=](auto x) { return x + in[t] % 10; };
    auto nested = [&](int x) { return [&, x] { return x + total; }(); };
    add(next());
    add(next());
    total += table[1];
    Scaler scaler{3};
    int sum = twice([](int x) { return x * 2; }, t) + twice(generic, 1) + int(generic(1.5f)) + nested(2);
    out[t] = sum + seen[t] + scaler.apply(t);
}

__global__ void library(const int *in, int *out) {
    int t = threadIdx.x, sum = std::max({t, 9, in[t] & 63});
    for (int step : {1, t, 4}) sum = sum * 3 + step;
    std::array<int, 3> array = {t, 2, 3};
    cuda::std::pair<int, float> pair(t, 2.5f);
    auto [first, second] = pair;
    out[t] = sum + array[t % 3] + array.size() + first + int(second) + std::clamp(t, 5, 20) + std::get<1>(array);
}
