// A compiler-only fence (single-thread scope).
// launch: grid=1 block=4
// ptx lacks: fence
// ptx lacks: membar
// expect: out = [1, 2, 3, 4]
// stock: clang: Unsupported scope "Thread" for seq_cst fence

extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  out[t] = t;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  out[t] += 1;
}
