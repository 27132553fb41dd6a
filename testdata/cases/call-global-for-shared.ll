; A global pointer is passed for a shared one. The input has no meaning.
; launch: grid=1 block=4
; expect: error mentioning "address space"

target triple = "nvptx64-nvidia-cuda"

define void @clear(ptr addrspace(3) %p) {
  store i32 0, ptr addrspace(3) %p
  ret void
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  call void @clear(ptr addrspace(1) %out) ; <- call-mismatch
  ret void
}
