; The "n" constraint is given a value that is not known until the launch.
; launch: grid=1 block=4
; expect: error mentioning ""n""

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %v = call i32 asm "mov.b32 $0, $1;", "=r,n"(i32 %t) ; <- asm-operand
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
