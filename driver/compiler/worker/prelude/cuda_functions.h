// The functions that nvcc declares and clang doesn't.
#pragma once
#pragma clang system_header

#define __KPIPE_DEVICE static __device__ __forceinline__

__KPIPE_DEVICE clock_t clock() { return (unsigned)__nvvm_read_ptx_sreg_clock(); }
__KPIPE_DEVICE float __tanhf(float x) { return __kpipe_fast_tanhf(x); }
__KPIPE_DEVICE int __signbit(double x) { return __nv_signbitd(x); }

__device__ inline double nan(const char *) { return __builtin_nan(""); }
__device__ inline float nanf(const char *) { return __builtin_nanf(""); }
extern "C" __device__ inline unsigned __nv_isGridConstant_impl(const void *address) {
  unsigned is;
  asm("{ .reg .pred is; isspacep.param is, %1; selp.u32 %0, 1, 0, is; }" : "=r"(is) : "l"(address));
  return is;
}

// nvcc's atomic builtins. The system's scope serves for every narrower one.
enum { __NV_ATOMIC_RELAXED, __NV_ATOMIC_CONSUME, __NV_ATOMIC_ACQUIRE, __NV_ATOMIC_RELEASE, __NV_ATOMIC_ACQ_REL, __NV_ATOMIC_SEQ_CST };
enum { __NV_THREAD_SCOPE_THREAD, __NV_THREAD_SCOPE_BLOCK, __NV_THREAD_SCOPE_CLUSTER, __NV_THREAD_SCOPE_DEVICE, __NV_THREAD_SCOPE_SYSTEM };
#define __nv_atomic_fetch_add(p, value, order, ...) __atomic_fetch_add(p, value, order)
#define __nv_atomic_fetch_sub(p, value, order, ...) __atomic_fetch_sub(p, value, order)
#define __nv_atomic_fetch_and(p, value, order, ...) __atomic_fetch_and(p, value, order)
#define __nv_atomic_fetch_or(p, value, order, ...) __atomic_fetch_or(p, value, order)
#define __nv_atomic_fetch_xor(p, value, order, ...) __atomic_fetch_xor(p, value, order)
#define __nv_atomic_fetch_min(p, value, order, ...) __atomic_fetch_min(p, value, order)
#define __nv_atomic_fetch_max(p, value, order, ...) __atomic_fetch_max(p, value, order)
#define __nv_atomic_add(...) (void)__nv_atomic_fetch_add(__VA_ARGS__)
#define __nv_atomic_sub(...) (void)__nv_atomic_fetch_sub(__VA_ARGS__)
#define __nv_atomic_and(...) (void)__nv_atomic_fetch_and(__VA_ARGS__)
#define __nv_atomic_or(...) (void)__nv_atomic_fetch_or(__VA_ARGS__)
#define __nv_atomic_xor(...) (void)__nv_atomic_fetch_xor(__VA_ARGS__)
#define __nv_atomic_min(...) (void)__nv_atomic_fetch_min(__VA_ARGS__)
#define __nv_atomic_max(...) (void)__nv_atomic_fetch_max(__VA_ARGS__)
#define __nv_atomic_load(p, into, order, ...) __atomic_load(p, into, order)
#define __nv_atomic_load_n(p, order, ...) __atomic_load_n(p, order)
#define __nv_atomic_store(p, from, order, ...) __atomic_store(p, from, order)
#define __nv_atomic_store_n(p, value, order, ...) __atomic_store_n(p, value, order)
#define __nv_atomic_exchange(p, from, into, order, ...) __atomic_exchange(p, from, into, order)
#define __nv_atomic_exchange_n(p, value, order, ...) __atomic_exchange_n(p, value, order)
#define __nv_atomic_compare_exchange(p, old, from, weak, then, otherwise, ...)                                   \
  __atomic_compare_exchange(p, old, from, weak, then, otherwise)
#define __nv_atomic_compare_exchange_n(p, old, value, weak, then, otherwise, ...)                                \
  __atomic_compare_exchange_n(p, old, value, weak, then, otherwise)
#define __nv_atomic_thread_fence(order, ...) __atomic_thread_fence(order)

// clang's builtins of these names compare as signed. `relax-cuda-atomics` mends the functions.
#define __nvvm_atom_cta_max_gen_ui(p, value) __uAtomicMax_block((unsigned *)(p), value)
#define __nvvm_atom_cta_max_gen_ul(p, value) __ullAtomicMax_block((unsigned long long *)(p), value)
#define __nvvm_atom_cta_max_gen_ull(p, value) __ullAtomicMax_block((unsigned long long *)(p), value)
#define __nvvm_atom_cta_min_gen_ui(p, value) __uAtomicMin_block((unsigned *)(p), value)
#define __nvvm_atom_cta_min_gen_ul(p, value) __ullAtomicMin_block((unsigned long long *)(p), value)
#define __nvvm_atom_cta_min_gen_ull(p, value) __ullAtomicMin_block((unsigned long long *)(p), value)
#define __nvvm_atom_sys_max_gen_ui(p, value) __uAtomicMax_system((unsigned *)(p), value)
#define __nvvm_atom_sys_max_gen_ul(p, value) __ullAtomicMax_system((unsigned long long *)(p), value)
#define __nvvm_atom_sys_max_gen_ull(p, value) __ullAtomicMax_system((unsigned long long *)(p), value)
#define __nvvm_atom_sys_min_gen_ui(p, value) __uAtomicMin_system((unsigned *)(p), value)
#define __nvvm_atom_sys_min_gen_ul(p, value) __ullAtomicMin_system((unsigned long long *)(p), value)
#define __nvvm_atom_sys_min_gen_ull(p, value) __ullAtomicMin_system((unsigned long long *)(p), value)

// The device's side only type-checks host code. Without these, a launch whose grid calls `min` would instantiate nothing.
#ifdef __CUDA_ARCH__
#define __KPIPE_HOST_EXTREMA(Result, A, B)                                                                       \
  __host__ Result min(A, B);                                                                                     \
  __host__ Result max(A, B);
#else
#define __KPIPE_HOST_EXTREMA(Result, A, B)                                                                       \
  __host__ inline Result min(A a, B b) { return (Result)b < (Result)a || a != a ? b : a; }                       \
  __host__ inline Result max(A a, B b) { return (Result)b > (Result)a || a != a ? b : a; }
#endif
#define __KPIPE_HOST_EXTREMA_OF(Wide, Other)                                                                     \
  __KPIPE_HOST_EXTREMA(Wide, Wide, Wide)                                                                         \
  __KPIPE_HOST_EXTREMA(Wide, Wide, Other)                                                                        \
  __KPIPE_HOST_EXTREMA(Wide, Other, Wide)                                                                        \
  __KPIPE_HOST_EXTREMA(Other, Other, Other)
__KPIPE_HOST_EXTREMA_OF(unsigned, int)
__KPIPE_HOST_EXTREMA_OF(unsigned long, long)
__KPIPE_HOST_EXTREMA_OF(unsigned long long, long long)
__KPIPE_HOST_EXTREMA_OF(double, float)

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
__KPIPE_DEVICE int __reduce_add_sync(unsigned mask, int value) { return __nvvm_redux_sync_add(value, mask); }
#endif

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
// For any type of 16 bytes.
#define __KPIPE_WIDE template <class T, class = typename std::enable_if<sizeof(T) == 16 && alignof(T) >= 16>::type>
#define __KPIPE_BITS(value) __builtin_bit_cast(unsigned __int128, value)
#define __KPIPE_WIDE_ATOMICS(suffix, scope)                                                                      \
  __KPIPE_WIDE __KPIPE_DEVICE T atomicExch##suffix(T *address, T value) {                                        \
    unsigned __int128 old;                                                                                       \
    asm volatile("atom." scope ".exch.b128 %0, [%1], %2;"                                                        \
                 : "=q"(old) : "l"(address), "q"(__KPIPE_BITS(value)) : "memory");                               \
    return __builtin_bit_cast(T, old);                                                                           \
  }                                                                                                              \
  __KPIPE_WIDE __KPIPE_DEVICE T atomicCAS##suffix(T *address, T expected, T value) {                             \
    unsigned __int128 old;                                                                                       \
    asm volatile("atom." scope ".cas.b128 %0, [%1], %2, %3;"                                                     \
                 : "=q"(old) : "l"(address), "q"(__KPIPE_BITS(expected)), "q"(__KPIPE_BITS(value)) : "memory");  \
    return __builtin_bit_cast(T, old);                                                                           \
  }
__KPIPE_WIDE_ATOMICS(, "gpu")
__KPIPE_WIDE_ATOMICS(_block, "cta")
__KPIPE_WIDE_ATOMICS(_system, "sys")
#endif

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 1000
#define __KPIPE_PAIRWISE(mode)                                                                                   \
  __KPIPE_DEVICE float2 __fadd2_##mode(float2 a, float2 b) {                                                     \
    return {__fadd_##mode(a.x, b.x), __fadd_##mode(a.y, b.y)};                                                   \
  }                                                                                                              \
  __KPIPE_DEVICE float2 __fmul2_##mode(float2 a, float2 b) {                                                     \
    return {__fmul_##mode(a.x, b.x), __fmul_##mode(a.y, b.y)};                                                   \
  }                                                                                                              \
  __KPIPE_DEVICE float2 __ffma2_##mode(float2 a, float2 b, float2 c) {                                           \
    return {__fmaf_##mode(a.x, b.x, c.x), __fmaf_##mode(a.y, b.y, c.y)};                                         \
  }
__KPIPE_PAIRWISE(rn)
__KPIPE_PAIRWISE(rz)
__KPIPE_PAIRWISE(rd)
__KPIPE_PAIRWISE(ru)
#endif
