; Intrinsics on halves, with two results and with an integer: 2^t + 3^t + (the exponent of 8) +
; lround(-2.5).
; launch: grid=1 block=4
; expect: out = [3, 6, 14, 36]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %h = uitofp i32 %t to half
  %p = call half @llvm.exp2.f16(half %h)
  %a = fptosi half %p to i32
  %q = call double @llvm.powi.f64.i32(double 3.0, i32 %t)
  %b = fptosi double %q to i32
  %eight = call float @llvm.ldexp.f32.i32(float 1.0, i32 3)
  %parts = call { float, i32 } @llvm.frexp.f32.i32(float %eight)
  %c = extractvalue { float, i32 } %parts, 1
  %d = call i32 @llvm.lround.i32.f32(float -2.5)
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %v = add i32 %ab, %cd
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
