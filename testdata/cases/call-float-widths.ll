; Floats of other widths, alone and in a vector: 1.5 * t + 2 * 4, doubled.
; launch: grid=1 block=4
; expect: out = [16, 19, 22, 25]

target triple = "nvptx64-nvidia-cuda"

define double @dot(<2 x double> %a, half %b) noinline {
  %x = extractelement <2 x double> %a, i32 0
  %y = extractelement <2 x double> %a, i32 1
  %w = fpext half %b to double
  %p = fmul double %x, %w
  %q = fmul double %y, 4.0
  %r = fadd double %p, %q
  ret double %r
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %x = uitofp i32 %t to float
  %a = insertelement <2 x float> <float 0.0, float 2.0>, float %x, i32 0
  %r = call float @dot(<2 x float> %a, bfloat 1.5) ; <- call-mismatch
  %d = fadd float %r, %r
  %v = fptosi float %d to i32
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
