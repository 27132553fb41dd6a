; A loaded float is negated as bits; a computed one is not.
; passes: keep-sign-bits

target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %p) {
  %x = load float, ptr %p
  ; CHECK: xor i32 %{{.*}}, -2147483648
  %raw = fneg float %x
  store float %raw, ptr %p
  %square = fmul float %x, %x
  ; CHECK: store float %computed
  %computed = fneg float %square
  store float %computed, ptr %p
  ret void
}
