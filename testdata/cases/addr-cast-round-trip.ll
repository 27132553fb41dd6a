; A pointer is cast to a wrong space and straight back.
; launch: grid=1 block=4
; expect: out = [0, 1, 2, 3]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %s = addrspacecast ptr addrspace(1) %out to ptr addrspace(3)
  %g = addrspacecast ptr addrspace(3) %s to ptr addrspace(1)
  %p = getelementptr i32, ptr addrspace(1) %g, i32 %t
  store i32 %t, ptr addrspace(1) %p
  ret void
}
