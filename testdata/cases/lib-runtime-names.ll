; Compiler-runtime functions by name: the imaginary part of (10t + 20ti) / (1 + i), plus 2^70 /
; 2^68.
; launch: grid=1 block=4
; expect: out = [4, 9, 14, 19]

target triple = "nvptx64-nvidia-cuda"

declare { float, float } @__divsc3(float, float, float, float)
declare i128 @__udivti3(i128, i128)

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %x = uitofp i32 %t to float
  %re = fmul float %x, 10.0
  %im = fmul float %x, 20.0
  %z = call { float, float } @__divsc3(float %re, float %im, float 1.0, float 1.0)
  %part = extractvalue { float, float } %z, 1
  %a = fptosi float %part to i32
  %q = call i128 @__udivti3(i128 1180591620717411303424, i128 295147905179352825856)
  %b = trunc i128 %q to i32
  %v = add i32 %a, %b
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
