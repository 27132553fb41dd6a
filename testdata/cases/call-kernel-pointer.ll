; A kernel is called through a pointer.
; launch: grid=1 block=4
; expect: out = [0, 1, 2, 3]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @fill(ptr addrspace(1) %p, i32 %i) {
  %q = getelementptr i32, ptr addrspace(1) %p, i32 %i
  store i32 %i, ptr addrspace(1) %q
  ret void
}
@pointer = addrspace(1) global ptr @fill

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %f = load ptr, ptr addrspace(1) @pointer
  call void %f(ptr addrspace(1) %out, i32 %t)
  ret void
}
