; C's printf and puts, called from IR.
; launch: grid=1 block=1
; prints: 0 0.25
; prints: hi
; expect: out = [0]

target triple = "nvptx64-nvidia-cuda"

@format = private constant [9 x i8] c"%d %.2f\0A\00"
@word = private constant [3 x i8] c"hi\00"
declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  call i32 (ptr, ...) @printf(ptr @format, i32 %t, double 0.25)
  call i32 @puts(ptr @word)
  ret void
}
