; The call, through an alias, has a convention that the callee lacks, and one argument too many.
; launch: grid=1 block=4
; expect: out = [0, 2, 4, 6]

target triple = "nvptx64-nvidia-cuda"

define i32 @twice(i32 %x) noinline {
  %r = shl i32 %x, 1
  ret i32 %r
}
@double = alias i32 (i32), ptr @twice

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %v = call spir_func i32 @double(i32 %t, i32 5) ; <- call-mismatch
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
