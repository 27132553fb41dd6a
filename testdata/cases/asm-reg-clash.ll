; An asm statement without braces declares %r1, a name the compiler also declares in the function.
; launch: grid=1 block=4
; expect: out = [5, 5, 6, 6]
; stock: ptxas: Duplicate definition of variable '%r1'

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %v = call i32 asm ".reg .b32 %r1; shr.u32 %r1, $1, 1; add.s32 $0, %r1, 5;", "=r,r"(i32 %t) ; <- asm-register
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
