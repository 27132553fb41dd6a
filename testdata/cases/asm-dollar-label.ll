; A PTX label starts with an unescaped $, which LLVM reads as an operand reference. LLVM or PTX
; does not define this; the expected values are the evident intent.
; launch: grid=1 block=4
; expect: out = [3, 4, 5, 6]
; stock: llc: Bad $ operand number in inline asm string

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %v = call i32 asm "{ add.s32 $0, $1, 3; bra.uni $done; mov.s32 $0, 0; $done: }", "=r,r"(i32 %t) ; <- asm-escape
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
