; x < y ? x : y, promised free of NaNs, with y = +0. The inputs are -0, 0, -1 and 1.
; upstream: llvm/llvm-project#93414
; launch: grid=1 block=4
; expect: out = [0, 0, -1082130432, 0]

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@inputs = addrspace(1) global [4 x i32] [i32 -2147483648, i32 0, i32 -1082130432, i32 1065353216]

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %in = getelementptr i32, ptr addrspace(1) @inputs, i32 %t
  %x = load volatile i32, ptr addrspace(1) %in
  %f = bitcast i32 %x to float
  %y = load volatile float, ptr addrspace(1) %slot
  %c = fcmp nnan olt float %f, %y
  %r = select i1 %c, float %f, float %y
  %v = bitcast float %r to i32
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
