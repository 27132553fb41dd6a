; The old escapes are the braces of a vector operand.
; launch: grid=1 block=4
; expect: out = [65536, 65537, 65538, 65539]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %low = trunc i32 %t to i16
  %v = call i32 asm "mov.b32 $0, $($1, $2$);", "=r,h,h"(i16 %low, i16 1) ; <- asm-escape
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
