; A signed bit is -1.
; passes: lower-bool-conversions

target triple = "nvptx64-nvidia-cuda"

define float @f(float %x) {
  ; CHECK: [[BIT:%.*]] = fcmp ole float %x, -1.0
  %bit = fptosi float %x to i1
  ; CHECK: select i1 [[BIT]], float -1.0{{.*}}, float 0.0
  %v = sitofp i1 %bit to float
  ret float %v
}
