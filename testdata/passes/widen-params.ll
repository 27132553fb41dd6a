; An odd integer grows, an empty value becomes a byte, and an empty result goes.
; passes: widen-params

target triple = "nvptx64-nvidia-cuda"

; CHECK: define ptx_kernel void @k(i8 %n, i8 %tag)
; CHECK: ret void
define ptx_kernel {} @k(i4 %n, {} %tag) {
  ret {} zeroinitializer
}
