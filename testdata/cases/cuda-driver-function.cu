// launch: grid=1 block=2
// args: 0
// expect: out = [4, 4]
// ptx has: cudaGraphKernelNodeSetEnabled
__global__ void k(int *out, unsigned long long node) {
  out[threadIdx.x] = 4;
  if (node) cudaGraphKernelNodeSetEnabled((cudaGraphDeviceNode_t)node, true);
}
