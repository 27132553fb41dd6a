; Asm reads a register of the compiler's, which holds who knows what.
; launch: grid=1 block=4
; expect: error mentioning "%r1"

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %v = call i32 asm "mov.b32 $0, %r1;", "=r"() ; <- asm-register
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
