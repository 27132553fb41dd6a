; Subnormal results may be flushed, but subnormal inputs count: they are scaled by 2^100.
; upstream: llvm/llvm-project#222484
; launch: grid=1 block=4
; expect: out = [654311424, 662700032, 671088640, 679477248]

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@inputs = addrspace(1) global [4 x i32] [i32 1, i32 2, i32 4, i32 8]

define ptx_kernel void @k(ptr addrspace(1) %out) "denormal-fp-math-f32"="preserve-sign,ieee" {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %in = getelementptr i32, ptr addrspace(1) @inputs, i32 %t
  %x = load volatile i32, ptr addrspace(1) %in
  %f = bitcast i32 %x to float
  %r = fmul float %f, 0x4630000000000000
  %v = bitcast float %r to i32
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
