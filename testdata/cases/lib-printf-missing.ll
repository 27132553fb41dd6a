; The format asks for an argument that the call lacks.
; launch: grid=1 block=4
; expect: error mentioning "%s"

target triple = "nvptx64-nvidia-cuda"

@format = private constant [6 x i8] c"%d %s\00"
declare i32 @printf(ptr, ...)

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  call i32 (ptr, ...) @printf(ptr @format, i32 %t) ; <- printf
  ret void
}
