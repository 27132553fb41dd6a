// A kernel whose stack addresses go nowhere pays nothing for atomics on the stack, and atomicAdd has
// no fence.
// launch: grid=1 block=4
// ptx lacks: isspacep
// ptx lacks: fence
// expect: out = [4]

__device__ int *target;
extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  target = out;
  __syncthreads();
  atomicAdd(target, 1);
}
