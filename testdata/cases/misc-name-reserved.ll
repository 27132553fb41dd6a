; A kernel and variables have names that PTX reserves or forbids.
; launch: grid=1 block=4
; kernel: my-kernel.v2
; expect: out = [6, 6, 6, 6]

target triple = "nvptx64-nvidia-cuda"

@WARP_SZ = addrspace(1) global i32 1
@"2nd value" = addrspace(1) global i32 2
@0 = addrspace(1) global i32 3

define ptx_kernel void @"my-kernel.v2"(ptr addrspace(1) %out) {
  %a = load i32, ptr addrspace(1) @WARP_SZ
  %b = load i32, ptr addrspace(1) @"2nd value"
  %c = load i32, ptr addrspace(1) @0
  %ab = add i32 %a, %b
  %v = add i32 %ab, %c
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
