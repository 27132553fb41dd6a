; Only a sum that may wrap is hidden.
; passes: hide-wrapping-indices

target triple = "nvptx64-nvidia-cuda"

define void @f(i8 %x) {
  ; CHECK: freeze i8 %wraps
  %wraps = add i8 %x, 5
  %a = sext i8 %wraps to i64
  ; CHECK: sext i8 %safe
  %safe = add nsw i8 %x, 5
  %b = sext i8 %safe to i64
  ret void
}
