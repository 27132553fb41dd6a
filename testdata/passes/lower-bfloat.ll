; Before sm_90 an integer goes by way of `double`.
; passes: lower-bfloat

target triple = "nvptx64-nvidia-cuda"

define bfloat @f(i32 %n) "target-cpu"="sm_80" {
  ; CHECK: [[EXACT:%.*]] = sitofp i32 %n to double
  ; CHECK: fptrunc double [[EXACT]] to bfloat
  %v = sitofp i32 %n to bfloat
  ret bfloat %v
}
