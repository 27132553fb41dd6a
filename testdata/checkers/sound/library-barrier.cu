// libcu++'s block barrier, which is an mbarrier from sm_80 on.
// launch: grid=1 block=4
// expect: out = [3, 2, 1, 0]

#include <cuda/barrier>
using Gate = cuda::barrier<cuda::thread_scope_block>;
extern "C" __global__ void k(int *out) {
  __shared__ alignas(Gate) char room[sizeof(Gate)];
  __shared__ int slot[4];
  Gate *gate = reinterpret_cast<Gate *>(room);
  if (threadIdx.x == 0) init(gate, blockDim.x);
  __syncthreads();
  slot[threadIdx.x] = threadIdx.x;
  gate->arrive_and_wait();
  out[threadIdx.x] = slot[3 - threadIdx.x];
}
