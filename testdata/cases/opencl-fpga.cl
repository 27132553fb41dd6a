// FPGA vendors' attributes and pragmas only tune a circuit, so they are passed over.
// launch: grid=1 block=1
// expect: out = [0, 1, 3, 6]

__attribute__((max_global_work_dim(0))) // <- source-warning
__attribute__((num_compute_units(2), num_simd_work_items(4))) // <- source-warning
kernel void k(global int *restrict out) {
  int sums[4] __attribute__((xcl_array_partition(cyclic, 2, 1))); // <- source-warning
  int __attribute__((register)) sum = 0; // <- source-warning
#pragma unroll 2
#pragma ivdep // <- source-warning
  for (int i = 0; i < 4; i++) {
#pragma HLS PIPELINE II=1 // <- source-warning
    sums[i] = sum += i;
  }
  __attribute__((xcl_pipeline_loop(1))) // <- source-warning
  copy: for (int i = 0; i < 4; i++) out[i] = sums[i];
}
