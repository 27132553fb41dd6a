; The operands' mode stands for both.
; passes: unify-denormal-modes

target triple = "nvptx64-nvidia-cuda"

; CHECK: "denormal-fp-math-f32"="ieee,ieee"
define void @f() "denormal-fp-math-f32"="preserve-sign,ieee" {
  ret void
}
