; An fp128 sum is done on its bits.
; passes: lower-quad

target triple = "nvptx64-nvidia-cuda"

define fp128 @f(fp128 %a) {
  ; CHECK: call i128 @__kpipe_quad_add(i128
  %v = fadd fp128 %a, %a
  ret fp128 %v
}
