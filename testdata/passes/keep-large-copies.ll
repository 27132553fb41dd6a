; A value of 128 bytes is kept from its store; one of 64 is not.
; passes: keep-large-copies

target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %a, ptr %b) {
  ; CHECK: [[KEPT:%.*]] = freeze <16 x double> %large
  ; CHECK: store <16 x double> [[KEPT]]
  %large = load <16 x double>, ptr %a
  store <16 x double> %large, ptr %b
  ; CHECK: store <8 x double> %small
  %small = load <8 x double>, ptr %a
  store <8 x double> %small, ptr %b
  ret void
}
