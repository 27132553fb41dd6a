; Negation only flips the sign bit, even in a function that flushes subnormal floats.
; upstream: llvm/llvm-project#219089
; launch: grid=1 block=4
; expect: out = [-2147483647, -2147483646, -2139095041, -1082130432]

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@inputs = addrspace(1) global [4 x i32] [i32 1, i32 2, i32 8388607, i32 1065353216]

define ptx_kernel void @k(ptr addrspace(1) %out) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %in = getelementptr i32, ptr addrspace(1) @inputs, i32 %t
  %x = load volatile i32, ptr addrspace(1) %in
  %f = load volatile float, ptr addrspace(1) %in
  %r = fneg float %f
  store volatile float %r, ptr addrspace(1) %in
  %v = load volatile i32, ptr addrspace(1) %in
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
