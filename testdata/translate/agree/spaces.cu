// Pointers into each address space, and the memory that only a kernel can have.
#include <cstdint>

__constant__ int primes[4] = {2, 3, 5, 7};
__device__ int launches = 40;
__device__ const short table[2][2] = {{1, 2}, {3, 4}};
__shared__ int of_file[64];
extern __shared__ char bytes[];

__device__ int total(const int *values, int n) { int sum = 0; while (n--) sum += *values++ % 1000; return sum; }
__device__ void copy(int *to, const int *from) { *to = total(from, 1); }
template <class T> __device__ T *advance(T *p, int by) { return p + by; }
template <int N> __device__ void allocate(int **tile) { __shared__ int memory[N]; *tile = memory; }
__device__ int ticket() { static int next = 7; return atomicAdd(&next, 0); }

template <int FIRST> __device__ int own_static() { static int next = FIRST; return next; }

__global__ void copies(const int *in, int *out) {
    int t = threadIdx.x, own[2] = {t, 1}, *first = nullptr, *second;
    allocate<64>(&first);
    allocate<65>(&second);
    copy(first + t, in + t);
    copy(advance(second, t), own);
    copy(&of_file[t], advance(primes, t & 3));
    __syncthreads();
    copy(own, first + (t ^ 1));
    out[t] = total(own, 2) + total(second, 64) + total(primes, 4) + total(of_file, 9) + table[t & 1][1] + ticket() + launches +
             own_static<1>() * own_static<2>();
}

template <class T> struct Span {
    T *data;
    int size;
    __device__ Span(T *data, int size) : data(data), size(size) {}
    __device__ T &operator[](int i) const { return data[i % size]; }
};
struct Both { Span<int> near, far; int &count; };
struct Link { int value; Link *next; };

__global__ void structs(const int *in, int *out) {
    __shared__ int tile[64];
    __shared__ int *chosen;
    int t = threadIdx.x, count = 0;
    Both both{{tile, 64}, {out, 64}, count};
    both.near[t] = in[t] % 100;
    both.count += 3;
    if (t == 0) chosen = tile + 5;
    __syncthreads();
    Link c = {t, nullptr}, b = {2, &c}, a = {3, &b};
    for (Link *link = &a; link; link = link->next) count += link->value;
    both.far[t] = both.near[t + 1] + count + *chosen;
}

template <class T> struct Dynamic {
    __device__ operator T *() { extern __shared__ int memory[]; return (T *)memory; }
};

__global__ void dynamic(const int *in, int *out) {
    extern __shared__ __align__(16) float4 vectors[];
    int t = threadIdx.x;
    short *shorts = Dynamic<short>();
    uintptr_t address = (uintptr_t)(bytes + 1030);
    int *aligned = (int *)((address + 15) & ~uintptr_t(15));
    vectors[t] = make_float4(t, 1, 2, 3);
    aligned[t] = in[t];
    int votes = __syncthreads_count(t % 3 == 0) + __syncthreads_and(t < 70) + __syncthreads_or(t > 70);
    float(*rows)[4] = reinterpret_cast<float(*)[4]>(bytes);
    out[t] = shorts[8 * (t ^ 1) + 1] + (aligned[63 - t] & 255) + votes + int(rows[t][2]) + ((char *)aligned - bytes);
}

// A choice of space that is made when the source is compiled.
constexpr bool IS_STAGED = true;
template <bool IS_SHARED> __device__ int *choose(int *near, int *far) { return IS_SHARED ? near : far; }

__global__ void chosen(const int *in, int *out) {
    __shared__ int tile[64];
    const int *from;
    choose<true>(tile, out)[threadIdx.x] = in[threadIdx.x] / 3;
    if (IS_STAGED) from = tile; else from = in;
    choose<false>(tile, out)[threadIdx.x] = from[threadIdx.x];
}
