// The predefined macros, and what older compilers let pass.
// launch: grid=1 block=1
// flags: -cl-fast-relaxed-math -cl-no-signed-zeroes -cl-nv-opt-level=2 -cl-single-precision-constant
// expect: out = [120, 120, 1, 1, 4, 7, 0]

static twice(int x) { return 2 * x; } // <- source-warning

kernel void k(global int *out) {
  out[0] = __OPENCL_VERSION__;
  out[1] = __OPENCL_C_VERSION__;
  out[2] = __ENDIAN_LITTLE__;
  out[3] = __FAST_RELAXED_MATH__ && FP_FAST_FMAF;
  out[4] = sizeof(1.0);
  out[5] = twice(3) + 1;
  asm("mov.u32 %0, %laneid;" : "=r"(out[6]));
}
