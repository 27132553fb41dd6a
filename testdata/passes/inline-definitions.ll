; A body that no other file has survives the optimizer.
; passes: keep-inline-definitions,elim-avail-extern

target triple = "nvptx64-nvidia-cuda"

; CHECK: define internal i32 @one()
define available_externally i32 @one() { ret i32 1 }
; CHECK: define i32 @two()
define i32 @two() { ret i32 2 }
