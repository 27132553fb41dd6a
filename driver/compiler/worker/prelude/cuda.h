// What nvcc gives every CUDA file without an #include: clang's wrapper of the toolkit, and what that lacks.
#pragma once
#pragma clang system_header

#include "kpipe_cuda_indices.h"

// nvcc's --use_fast_math replaces these too.
#ifdef __CLANG_GPU_APPROX_TRANSCENDENTALS__
#define __nv_expf __nv_fast_expf
#define __nv_exp10f __nv_fast_exp10f
#define __nv_log10f __nv_fast_log10f
#define __nv_powf __nv_fast_powf
#define __nv_tanf __nv_fast_tanf
#define __nv_tanhf __kpipe_fast_tanhf
#endif

extern "C" __attribute__((device)) inline float __kpipe_fast_tanhf(float x) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

// Its intrinsics are included below. Its `clock` gives an int, and nvcc's a clock_t.
#define __CLANG_CUDA_INTRINSICS_H__
#include <climits>
#include <time.h>
#define clock __kpipe_unused_clock
#include <__clang_cuda_runtime_wrapper.h>
#undef clock
#undef __CLANG_CUDA_INTRINSICS_H__

// clang's vector atomics are not volatile, and would vanish with an unused result. It has only some of the
// cache hints, so those come from the toolkit, while its __ldg and funnel shifts optimize better.
#define __asm__(...) __asm__ volatile(__VA_ARGS__)
#define __ldcg __kpipe_unused_ldcg
#define __ldcs __kpipe_unused_ldcs
#define __ldcv __kpipe_unused_ldcv
#define __stwt __kpipe_unused_stwt
// It includes a header of the toolkit's that warns when anyone but nvcc does.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-W#warnings"
#include <__clang_cuda_intrinsics.h>
#pragma clang diagnostic pop
#undef __asm__
#undef __ldcg
#undef __ldcs
#undef __ldcv
#undef __stwt

#define __ldg __kpipe_unused_ldg
#define __funnelshift_l __kpipe_unused_funnelshift_l
#define __funnelshift_lc __kpipe_unused_funnelshift_lc
#define __funnelshift_r __kpipe_unused_funnelshift_r
#define __funnelshift_rc __kpipe_unused_funnelshift_rc
#undef __SM_32_INTRINSICS_HPP__
#include <sm_32_intrinsics.hpp>
#undef __ldg
#undef __funnelshift_l
#undef __funnelshift_lc
#undef __funnelshift_r
#undef __funnelshift_rc

#include <assert.h>
#include <new>
#include <stdio.h>

#define __CUDACC_VER_MAJOR__ (CUDA_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDA_VERSION % 1000 / 10)
#define __CUDACC_VER_BUILD__ 0
#define __CUDA_API_VER_MAJOR__ __CUDACC_VER_MAJOR__
#define __CUDA_API_VER_MINOR__ __CUDACC_VER_MINOR__

// Tells cooperative groups that the functions for clusters are there.
#define _CG_CLUSTER_INTRINSICS_AVAILABLE

// clang has no managed variables. The passes `mark-managed` and `register-managed` know them by this section.
#undef __managed__
#define __managed__ __device__ __attribute__((section("kpipe.managed")))
#undef __inline_hint__
#define __inline_hint__

#include "kpipe_cuda_attributes.h"
#include "kpipe_cuda_functions.h"
