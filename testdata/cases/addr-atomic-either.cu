// A pointer is to the stack in some threads and to global memory in others; plain, exchanging and
// block-wide atomics go through it.
// launch: grid=1 block=4
// expect: out = [8, 8, 8, 8]

__device__ __noinline__ void work(int *p) {
  atomicAdd(p, 5);
  atomicCAS(p, 5, 6);
  atomicAdd_block(p, 1);
  atomicCAS_block(p, 7, 8);
}
extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  int mine = 0, *p = t & 1 ? &mine : out + t;
  work(p);
  out[t] = *p;
}
