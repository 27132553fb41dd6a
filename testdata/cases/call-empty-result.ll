; Empty types as a result, a byval parameter and a kernel parameter.
; launch: grid=1 block=4
; args: []
; expect: out = [6, 7, 8, 9]

target triple = "nvptx64-nvidia-cuda"

define {} @bump(ptr byval([0 x i32]) %none, ptr %p) noinline {
  %x = load i32, ptr %p
  %y = add i32 %x, 6
  store i32 %y, ptr %p
  ret {} zeroinitializer
}

define ptx_kernel void @k(ptr addrspace(1) %out, {} %tag) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %s = alloca i32
  store i32 %t, ptr %s
  %unit = call {} @bump(ptr byval([0 x i32]) %s, ptr %s)
  %v = load i32, ptr %s
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
