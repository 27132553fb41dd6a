; Two pairs of bfloats are compared in a function that flushes subnormal floats.
; upstream: llvm/llvm-project#211128
; launch: grid=1 block=4
; expect: out = [1, 1, 0, 0]

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@inputs = addrspace(1) global [4 x i32] [i32 16256, i32 16384, i32 16448, i32 16512]

define ptx_kernel void @k(ptr addrspace(1) %out) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %in = getelementptr i32, ptr addrspace(1) @inputs, i32 %t
  %x = load volatile i32, ptr addrspace(1) %in
  %b = load volatile <2 x bfloat>, ptr addrspace(1) %in
  %c = fcmp olt <2 x bfloat> %b, splat (bfloat 2.5)
  %r = select <2 x i1> %c, <2 x i16> <i16 1, i16 0>, <2 x i16> <i16 0, i16 1>
  %v = bitcast <2 x i16> %r to i32
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
