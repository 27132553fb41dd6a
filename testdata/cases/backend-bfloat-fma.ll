; A product lies halfway between two bfloats, and a tiny addend decides the rounding. Wrong only on sm_75.
; upstream: llvm/llvm-project#98389 (the same fault, for half)
; launch: grid=1 block=4
; arch: sm_75
; expect: out = [16449, 16450, 16449, 16450]

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@inputs = addrspace(1) global [4 x i16] [i16 -29312, i16 3456, i16 -21632, i16 11136]

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %in = getelementptr i16, ptr addrspace(1) @inputs, i32 %t
  %x = load volatile i16, ptr addrspace(1) %in
  %c = load volatile bfloat, ptr addrspace(1) %in
  %r = call bfloat @llvm.fma.bf16(bfloat 0xR4040, bfloat 0xR3F81, bfloat %c)
  %h = bitcast bfloat %r to i16
  %v = zext i16 %h to i32
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
