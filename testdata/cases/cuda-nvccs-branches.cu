// Users' code sees nvcc over GCC, also after a toolchain's header has been read.
// launch: grid=1 block=1
// flags: --extended-lambda
// expect: out = [1, 0, 0, 1, 1, 0]
#include <cuda/std/limits>
__global__ void k(int *out) {
  out[0] = __NVCC__;
#if defined(__clang__) || defined(__clang_major__) || defined(__llvm__)
  out[1] = 1;
#endif
#ifdef __CUDA__
  out[2] = 1;
#endif
  out[3] = __GNUC__ >= 7;
  out[4] = __CUDACC_EXTENDED_LAMBDA__;
#ifdef __CUDACC_RDC__
  out[5] = 1;
#endif
}
