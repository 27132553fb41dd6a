// A generic pointer is bound to "r" for an access to shared memory.
// launch: grid=1 block=4
// expect: out = [3, 2, 1, 0]

extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  __shared__ int tile[4];
  asm volatile("st.shared.u32 [%0], %1;" ::"r"(tile + t), "r"(t) : "memory"); // <- asm-operand
  __syncthreads();
  out[t] = tile[3 - t];
}
