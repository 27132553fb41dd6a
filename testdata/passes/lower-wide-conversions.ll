; A conversion from 128 bits is made of one from 64.
; passes: lower-wide-conversions

target triple = "nvptx64-nvidia-cuda"

define double @f(i128 %n) {
  ; CHECK-NOT: sitofp i128
  ; CHECK: uitofp i64
  %v = sitofp i128 %n to double
  ret double %v
}
