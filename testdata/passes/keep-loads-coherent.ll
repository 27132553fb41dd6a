; Only the parameter that is polled loses `noalias`.
; passes: keep-loads-coherent

target triple = "nvptx64-nvidia-cuda"

; CHECK: define ptx_kernel void @k(ptr readonly %flag, ptr noalias readonly %data)
define ptx_kernel void @k(ptr noalias readonly %flag, ptr noalias readonly %data) {
  %ready = load volatile i32, ptr %flag
  %v = load i32, ptr %data
  ret void
}
