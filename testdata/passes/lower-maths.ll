; A sine and a remainder go to libdevice.
; passes: lower-maths

target triple = "nvptx64-nvidia-cuda"

define float @f(float %x) {
  ; CHECK: call float @__nv_sinf(float %x)
  %s = call float @llvm.sin.f32(float %x)
  ; CHECK: call float @__nv_fmodf(
  %v = frem float %s, %x
  ret float %v
}
