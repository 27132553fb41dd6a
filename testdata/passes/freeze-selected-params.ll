; Only the parameters that are chosen between are frozen.
; passes: freeze-selected-params

target triple = "nvptx64-nvidia-cuda"

; CHECK: @f(i1 %c, float %a, float %b)
define float @f(i1 %c, float noundef %a, float %b) {
  ; CHECK-DAG: [[A:%.*]] = freeze float %a
  ; CHECK-DAG: [[B:%.*]] = freeze float %b
  ; CHECK: %minus = fneg float [[B]]
  ; CHECK: select i1 %c, float [[A]], float %minus
  %minus = fneg float %b
  %chosen = select i1 %c, float %a, float %minus
  ret float %chosen
}
