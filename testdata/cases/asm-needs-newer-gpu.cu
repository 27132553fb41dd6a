// An instruction that exists only on later GPUs. It has no meaning on sm_90.
// launch: grid=1 block=1
// expect: error mentioning "sm_90"
// stock: ptxas: Instruction 'tcgen05.fence' not supported on .target 'sm_90'

extern "C" __global__ void k(int *out) {
  asm volatile("tcgen05.fence::before_thread_sync;" ::: "memory"); // <- needs-newer-gpu
  out[0] = 1;
}
