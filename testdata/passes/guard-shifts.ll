; Only a shift into the sign bit loses its flag, and a guarded wide count is masked.
; passes: guard-shifts

target triple = "nvptx64-nvidia-cuda"

define i64 @f(i32 %x, i64 %n) {
  ; CHECK: %top = shl i32 %x, 31
  %top = shl nsw i32 %x, 31
  ; CHECK: %below = shl nsw i32 %x, 30
  %below = shl nsw i32 %x, 30
  %fits = icmp ult i64 %n, 64
  ; CHECK: and i64 %n, 63
  %shifted = shl i64 1, %n
  %v = select i1 %fits, i64 %shifted, i64 0
  ret i64 %v
}
