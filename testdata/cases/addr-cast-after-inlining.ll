; A helper casts its generic pointer to the shared space, and is given a global one.
; launch: grid=1 block=4
; only: optimized
; expect: error mentioning "address space"

target triple = "nvptx64-nvidia-cuda"

define void @clear(ptr %p) alwaysinline {
  %s = addrspacecast ptr %p to ptr addrspace(3) ; <- address-space
  store i32 1, ptr addrspace(3) %s
  ret void
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %g = addrspacecast ptr addrspace(1) %out to ptr
  call void @clear(ptr %g)
  ret void
}
