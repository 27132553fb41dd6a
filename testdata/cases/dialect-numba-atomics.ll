; numba declares its float atomics, and defines them only for NVIDIA's compiler. The greatest of 0 to 3 is 3.0.
; launch: grid=1 block=4
; expect: out = [0x40400000]

target triple = "nvptx64-nvidia-cuda"

declare float @___numba_atomic_float_max(ptr, float)

define ptx_kernel void @k(ptr %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %f = uitofp i32 %t to float
  call float @___numba_atomic_float_max(ptr %out, float %f)
  ret void
}
