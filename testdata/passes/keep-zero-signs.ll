; A clamp from above is kept; one from below is `max` already.
; passes: keep-zero-signs

target triple = "nvptx64-nvidia-cuda"

define void @f(float %x) {
  ; CHECK: [[SUM:%.*]] = fadd float %x, 0.0
  ; CHECK: fcmp olt float [[SUM]], 0.0
  %less = fcmp olt float %x, 0.0
  %a = select i1 %less, float %x, float 0.0
  ; CHECK: select i1 %greater
  %greater = fcmp ogt float %x, 0.0
  %b = select i1 %greater, float %x, float 0.0
  ret void
}
