; A division that need not be precise keeps its full range.
; passes: relax-divisions

target triple = "nvptx64-nvidia-cuda"

define float @f(float %a, float %b) {
  ; CHECK: call float @llvm.nvvm.div.full(float %a, float %b)
  %v = fdiv float %a, %b
  ret float %v
}

!kpipe.settings = !{!0}
!0 = !{!"approximate-division"}
