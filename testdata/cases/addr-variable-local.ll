; A module variable is in the local space, and a helper adds to it.
; launch: grid=1 block=4
; expect: out = [5, 6, 7, 8]

target triple = "nvptx64-nvidia-cuda"

@own = internal addrspace(5) global i32 5
define void @add(i32 %n) noinline {
  %x = load i32, ptr addrspace(5) @own
  %y = add i32 %x, %n
  store i32 %y, ptr addrspace(5) @own
  ret void
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  call void @add(i32 %t)
  %v = load i32, ptr addrspace(5) @own
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
