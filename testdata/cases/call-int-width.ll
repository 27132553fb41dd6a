; The caller passes two non-negative i32 values; the callee takes i64 and returns i64. LLVM or PTX
; does not define this; the expected values are the evident intent.
; launch: grid=1 block=4
; expect: out = [5, 105, 205, 305]
; stock: indirect call with a 32-bit prototype to a 64-bit callee; ptxas accepts it, and in the SASS the callee reads registers the caller never set

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
define i64 @mix(i64 %a, i64 %b) noinline {
  %m = mul i64 %a, 100
  %r = add i64 %m, %b
  ret i64 %r
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %v = call i32 @mix(i32 %t, i32 5) ; <- call-mismatch
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
