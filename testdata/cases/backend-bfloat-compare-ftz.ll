; Two bfloats are compared in a function that flushes subnormal floats.
; upstream: llvm/llvm-project#211128
; launch: grid=1 block=4
; expect: out = [1, 1, 0, 0]

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@inputs = addrspace(1) global [4 x i16] [i16 16256, i16 16384, i16 16448, i16 16512]

define ptx_kernel void @k(ptr addrspace(1) %out) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %in = getelementptr i16, ptr addrspace(1) @inputs, i32 %t
  %x = load volatile i16, ptr addrspace(1) %in
  %b = bitcast i16 %x to bfloat
  %c = fcmp olt bfloat %b, 2.5
  %v = zext i1 %c to i32
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
