; A helper is defined with the ptx_device convention and called with the default one. LLVM or PTX
; does not define this; the expected values are the evident intent.
; launch: grid=1 block=4
; expect: out = [3, 13, 23, 33]
; stock: after opt -O2 the body of k is empty (no store); ptxas accepts it. llc alone keeps the call

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
define ptx_device i32 @scale(i32 %x) noinline {
  %m = mul i32 %x, 10
  %r = add i32 %m, 3
  ret i32 %r
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %v = call i32 @scale(i32 %t) ; <- call-mismatch
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
