// A 64-bit global pointer is bound to the 32-bit "r" constraint and used as an address. LLVM or
// PTX does not define this; the expected values are the evident intent.
// launch: grid=1 block=4
// expect: out = [70, 71, 72, 73]
// or: a clear refusal
// stock: ptxas: 32-Bit ABI (--machine 32 or 32-Bit addressing) is not supported on sm_90 or higher architectures

extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  asm volatile("st.u32 [%0], %1;" ::"r"(out + t), "r"(70 + t) : "memory"); // <- asm-operand
}
