; Without the repair, the optimizer leaves nothing of this kernel.
; passes: legalize-args,default<O2>

target triple = "nvptx64-nvidia-cuda"

define internal ptx_device i32 @scale(i64 %x) {
  %narrow = trunc i64 %x to i32
  %r = mul i32 %narrow, 10
  ret i32 %r
}

; CHECK-LABEL: @k(
; CHECK-NEXT: store i32 -70, ptr %out
define ptx_kernel void @k(ptr %out) {
  %v = call i32 @scale(i32 -7)
  store i32 %v, ptr %out
  ret void
}
