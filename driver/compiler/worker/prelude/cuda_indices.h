// threadIdx and its kin, in place of clang's, which can't be copied. clang's wrapper defines the conversions.
#pragma once
#pragma clang system_header
#define __CUDA_BUILTIN_VARS_H

struct uint3;
struct dim3;

// On the host's side they have nvcc's types, with which cuRAND's headers declare them again.
#ifdef __CUDA_ARCH__
#define __KPIPE_TYPE(name, type) __cuda_builtin_##name##_t
#else
#define __KPIPE_TYPE(name, type) type
#endif
#define __KPIPE_AXIS(axis, source)                                                                               \
  __declspec(property(get = __read_##axis)) unsigned axis;                                                       \
  static __attribute__((device, always_inline)) unsigned __read_##axis() {                                       \
    return __nvvm_read_ptx_sreg_##source##_##axis();                                                             \
  }
#define __KPIPE_INDEX(name, source, type)                                                                        \
  struct __cuda_builtin_##name##_t {                                                                             \
    __KPIPE_AXIS(x, source) __KPIPE_AXIS(y, source) __KPIPE_AXIS(z, source)                                      \
    __attribute__((device)) operator dim3() const;                                                               \
    __attribute__((device)) operator uint3() const;                                                              \
  };                                                                                                             \
  extern const __attribute__((device, weak)) __KPIPE_TYPE(name, type) name;

__KPIPE_INDEX(threadIdx, tid, uint3)
__KPIPE_INDEX(blockIdx, ctaid, uint3)
__KPIPE_INDEX(blockDim, ntid, dim3)
__KPIPE_INDEX(gridDim, nctaid, dim3)
__attribute__((device)) const int warpSize = 32;
