// Warpgroup instructions that exist on sm_90 hardware but need .target sm_90a.
// launch: grid=1 block=128
// expect: out = [128]
// or: a clear refusal
// stock: ptxas: Instruction 'wgmma.fence' not supported on .target 'sm_90'

extern "C" __global__ void k(int *out) {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); // <- exact-arch
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  if (threadIdx.x == 0) out[0] = blockDim.x;
}
