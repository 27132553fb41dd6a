; A mismatched call goes through a table, to functions of two other types and conventions.
; launch: grid=1 block=4
; expect: out = [100, -1, 102, -3]

target triple = "nvptx64-nvidia-cuda"

define fastcc i64 @plus(i64 %x) {
  %r = add i64 %x, 100
  ret i64 %r
}
define ptx_device i16 @minus(i16 %x) {
  %r = sub i16 0, %x
  ret i16 %r
}
@steps = internal constant [2 x ptr] [ptr @plus, ptr @minus]

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %i = and i32 %t, 1
  %entry = getelementptr ptr, ptr @steps, i32 %i
  %step = load ptr, ptr %entry
  %v = call i32 %step(i32 %t) ; <- call-mismatch
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
