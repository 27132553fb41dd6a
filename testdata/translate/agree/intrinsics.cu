// The toolkit's functions whose results are exact.
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

struct Hash {
    unsigned state = 0;
    __device__ Hash &operator<<(long long v) { state = state * 31 + unsigned(v) + unsigned(v >> 32); return *this; }
    __device__ Hash &operator<<(int v) { return *this << (long long)v; }
    __device__ Hash &operator<<(unsigned v) { return *this << (long long)v; }
    __device__ Hash &operator<<(unsigned long long v) { return *this << (long long)v; }
    __device__ Hash &operator<<(float v) { return *this << (isnan(v) ? 1 : __float_as_int(v)); }
    __device__ Hash &operator<<(double v) { return *this << (isnan(v) ? 1 : __double_as_longlong(v)); }
    __device__ Hash &operator<<(__half v) { return *this << __half2float(v); }
    __device__ Hash &operator<<(__half2 v) { return *this << v.x << v.y; }
    __device__ Hash &operator<<(__nv_bfloat16 v) { return *this << __bfloat162float(v); }
    __device__ Hash &operator<<(__nv_bfloat162 v) { return *this << v.x << v.y; }
};

__global__ void integers(const int *in, int *out) {
    int t = threadIdx.x, a = t ? in[t] : 0, b = in[t + 64];
    unsigned u = a, v = b;
    long long w = (long long)a * b;
    Hash h;
    h << __popc(a) << __popcll(w) << __clz(a) << __clzll(w) << __ffs(a) << __ffsll(w) << __brev(a) << __brevll(w)
      << __byte_perm(a, b, b & 0x7777) << __funnelshift_l(a, b, t) << __funnelshift_lc(a, b, t) << __funnelshift_r(a, b, t)
      << __funnelshift_rc(a, b, t) << __mul24(a, b) << __umul24(a, b) << __mulhi(a, b) << __umulhi(a, b) << __mul64hi(w, w)
      << __umul64hi(w, w) << __sad(a, b, t) << __usad(a, b, t) << __hadd(a, b) << __rhadd(a, b) << __uhadd(a, b)
      << __urhadd(a, b) << __dp4a(a, b, t) << __dp4a(u, v, 1u) << __dp2a_lo(a, b, t) << __dp2a_hi(u, v, 2u) << min(a, v)
      << max(u, v) << llabs(w) << min(w, 5ll) << __vadd4(a, b) << __vsub2(a, b) << __vsubss4(a, b) << __vaddus2(a, b)
      << __vmaxs4(a, b) << __vminu2(a, b) << __vabsdiffs4(a, b) << __vavgu4(a, b) << __vhaddu2(a, b) << __vcmpges4(a, b)
      << __vcmpltu2(a, b) << __vcmpne4(a, a & 0xff00ff) << __vabs4(a) << __vneg2(a);
    out[t] = h.state;
}

__global__ void floats(const int *in, int *out) {
    int t = threadIdx.x, a = in[t], exponent;
    float x = t == 0 ? NAN : t == 1 ? -INFINITY : a / 65536.0f, y = in[t + 64] / 1e9f, whole;
    double d = a / 7.0;
    Hash h;
    h << floorf(x) << ceilf(x) << truncf(x) << roundf(x) << rintf(x) << nearbyint(d) << fabsf(x) << fminf(x, y) << max(x, y)
      << copysignf(y, d) << fmodf(x, y) << sqrtf(y) << sqrt(d) << fmaf(x, y, y) << __fmul_rn(x, y) << __fadd_rn(x, y)
      << __fdiv_rn(x, y) << __frcp_rn(y) << __dmul_rn(d, d) << __saturatef(y) << __saturatef(x) << ldexpf(y, t) << frexpf(y, &exponent)
      << exponent << modff(y, &whole) << whole << int(isinf(x)) << int(isfinite(x)) << int(signbit(y)) << __float2int_rn(x)
      << __float2int_rd(x) << __float2uint_ru(x) << __float2ll_rz(y * 1e12f) << __int2float_rz(a) << __uint2float_ru(a)
      << __double2float_rd(d) << __double2int_rn(d) << __double2hiint(d) << __hiloint2double(t << 20, a) << llrintf(y * 9)
      << std::abs(d) << std::floor(y);
    out[t] = h.state;
}

template <class H, class H2> __device__ unsigned narrow(const int *in) {
    int t = threadIdx.x;
    H a = in[t] / 1e7f, b(in[t + 64] / 3e9), c = t - 9;
    H2 p(a, b), q = {b, c};
    H sum = a;
    sum += b;
    sum = float(sum) + 1.0f;
    Hash h;
    h << a << b << c << a + b << a - b << a * b << -a << sum << __hfma(a, b, c) << __habs(a) << __hmax(a, b) << __hmin(a, c)
      << __hmax_nan(a, b) << int(a < b) << int(a != c) << int(__hgeu(a, b)) << int(__hisnan(a)) << hfloor(a) << int(a) << p + q
      << __hmul2(p, q) << __hfma2(p, q, p) << __hneg2(p) << __hmax2(p, q) << __hgt2(p, q) << int(__hbeq2(p, p))
      << __hadd_sat(a, b) << __hfma2_relu(p, q, q) << __low2float(p) << __lowhigh2highlow(p);
    return h.state;
}

__global__ void halves(const int *in, int *out) {
    float x = in[threadIdx.x] / 3e4f;
    Hash h;
    h << __float2half_rz(x) << __float2half_ru(x) << __float2half_rd(x) << __float2bfloat16_rz(x) << __float2bfloat16_ru(x)
      << __float2bfloat16_rd(x) << __int2bfloat16_rn(in[threadIdx.x]) << __half2int_rd(__float2half(x / 9))
      << __highs2half2(__float2half2_rn(x), __floats2half2_rn(1, x)) << __ushort_as_half(in[threadIdx.x])
      << float(__nv_fp8_e4m3(x / 100));
    out[threadIdx.x] = h.state + narrow<__half, __half2>(in) + narrow<__nv_bfloat16, __nv_bfloat162>(in);
}

__global__ void atomics(const int *in, int *out) {
    __shared__ int ints[6];
    __shared__ unsigned counts[2];
    __shared__ unsigned long long wide[2];
    __shared__ float sum;
    __shared__ double exact;
    __shared__ __half2 pair;
    int t = threadIdx.x, v = in[t];
    if (t < 6) ints[t] = 0;
    __syncthreads();
    if (t == 0) counts[0] = counts[1] = wide[0] = wide[1] = sum = exact = 0, pair = __floats2half2_rn(0, 1);
    __syncthreads();
    atomicAdd(ints, v), atomicSub(ints + 1, v), atomicMax(ints + 2, v), atomicMin_block(ints + 3, v), atomicXor(ints + 4, v);
    atomicOr(ints + 5, 1 << t % 9), atomicInc(counts, 9), atomicDec(counts + 1, 6), atomicAdd(wide, v), atomicMax(wide + 1, v);
    atomicAdd(&sum, t), atomicAdd(&exact, v), atomicAdd(&pair.y, __half(1));
    __syncthreads();
    Hash h;
    h << ints[t % 6] << counts[t % 2] << wide[t % 2] << sum << exact << pair << atomicCAS(out + t, 0, 5) << atomicExch(out + t, 1);
    out[t] = h.state;
}

__global__ void warps(const int *in, int *out) {
    int t = threadIdx.x, v = in[t];
    const unsigned all = 0xffffffff;
    Hash h;
    h << __shfl_sync(all, v, v & 63) << __shfl_sync(all, v, 11, 8) << __shfl_up_sync(all, v, 3) << __shfl_up_sync(all, v, 3, 4)
      << __shfl_down_sync(all, v * 0.5, 5, 16) << __shfl_xor_sync(all, v * 3ll, 9, 8) << __shfl_xor_sync(all, __half2(t, 1), 1)
      << __ballot_sync(all, v & 1) << __all_sync(all, t < 40) << __any_sync(all, t == 40) << __uni_sync(all, t < 40)
      << __match_any_sync(all, v & 3) << __reduce_add_sync(all, v) << __reduce_min_sync(all, v) << __reduce_xor_sync(all, 1u * v);
    __syncwarp();
    if (t % 32 < 16)
        h << __shfl_xor_sync(0xffff, v, 5) << __ballot_sync(0xffff, v & 2) << __reduce_max_sync(0xffff, v);
    out[t] = h.state;
}

__global__ void groups(const int *in, int *out) {
    namespace cg = cooperative_groups;
    __shared__ int values[64];
    cg::thread_block block = cg::this_thread_block();
    auto tile = cg::tiled_partition<32>(block);
    values[block.thread_rank()] = in[block.thread_index().x];
    block.sync();
    auto eighth = cg::tiled_partition<8>(block);
    int swapped = eighth.shfl_xor(values[threadIdx.x], 3) ^ eighth.ballot(threadIdx.x & 1) ^ cg::this_grid().thread_rank();
    block.sync();
    values[threadIdx.x] = swapped;
    eighth.sync();
    swapped = values[threadIdx.x ^ 7];
    tile.sync();
    values[threadIdx.x] = swapped;
    cg::sync(block);
    out[threadIdx.x] = tile.shfl_down(values[63 - threadIdx.x], 2) + tile.thread_rank() + block.size() + tile.any(threadIdx.x == 3);
}

__global__ void prints(const int *in, int *out) {
    if (threadIdx.x < 2)
        printf("%d %5u %lld %zu %#x %.2f %s %c %hd 100%%\n", in[threadIdx.x], 7u, -(1ll << 40), sizeof(int), 255, 1.5f, "a\"b", 'c', short(-3));
}
