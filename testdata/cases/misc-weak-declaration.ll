; A weak function that nothing defines is null, and a function asks for a stack protector.
; launch: grid=1 block=4
; expect: out = [0, 1, 2, 3]

target triple = "nvptx64-nvidia-cuda"

declare extern_weak void @hook()
define i32 @same(i32 %x) noinline sspreq {
  %a = alloca [20 x i8]
  store volatile i32 %x, ptr %a
  %r = load volatile i32, ptr %a
  ret i32 %r
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %present = icmp ne ptr @hook, null
  %n = select i1 %present, i32 99, i32 %t
  %v = call i32 @same(i32 %n)
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
