; A GPU has no rounding mode to set.
; launch: grid=1 block=1
; expect: error mentioning "llvm.set.rounding"

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  call void @llvm.set.rounding(i32 2) ; <- unsupported
  ret void
}
