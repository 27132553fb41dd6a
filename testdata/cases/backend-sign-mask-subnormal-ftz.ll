; An integer mask clears the sign of a float, in a function that flushes subnormal floats.
; upstream: llvm/llvm-project#219089
; launch: grid=1 block=4
; expect: out = [1, 2, 8388607, 1065353216]

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@inputs = addrspace(1) global [4 x i32] [i32 -2147483647, i32 2, i32 -2139095041, i32 -1082130432]

define ptx_kernel void @k(ptr addrspace(1) %out) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %in = getelementptr i32, ptr addrspace(1) @inputs, i32 %t
  %x = load volatile i32, ptr addrspace(1) %in
  %f = load volatile float, ptr addrspace(1) %in
  %b = bitcast float %f to i32
  %m = and i32 %b, 2147483647
  %r = bitcast i32 %m to float
  store volatile float %r, ptr addrspace(1) %in
  %v = load volatile i32, ptr addrspace(1) %in
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
