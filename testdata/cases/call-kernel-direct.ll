; A kernel calls another kernel as an ordinary function (same thread, no launch). LLVM or PTX does
; not define this; the expected values are the evident intent.
; launch: grid=1 block=4
; expect: out = [101, 103, 105, 107]
; stock: ptxas: Illegal call target, device function expected

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
define ptx_kernel void @fill(ptr addrspace(1) %dst, i32 %i) noinline {
  %q = getelementptr i32, ptr addrspace(1) %dst, i32 %i
  %d = shl i32 %i, 1
  store i32 %d, ptr addrspace(1) %q
  ret void
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  call ptx_kernel void @fill(ptr addrspace(1) %out, i32 %t) ; <- kernel-called
  %old = load i32, ptr addrspace(1) %slot
  %v = add i32 %old, 101
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
