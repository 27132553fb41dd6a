; The asm scope braces are written as $( and $), as old clang emitted them; the block declares a
; predicate.
; launch: grid=1 block=4
; expect: out = [200, 100, 100, 100]
; stock: ptxas: Duplicate definition of variable 'z'

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %a = call i32 asm "$( .reg .pred z; setp.eq.s32 z, $1, 0; selp.s32 $0, 150, 50, z; $)", "=r,r"(i32 %t) ; <- asm-escape
  %b = call i32 asm "$( .reg .pred z; setp.lt.s32 z, $1, 9; selp.s32 $0, 50, 0, z; $)", "=r,r"(i32 %t) ; <- asm-escape
  %v = add i32 %a, %b
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
