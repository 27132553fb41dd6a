; A literal's number no longer depends on the kernels that were left behind.
; passes: renumber-constants

target triple = "nvptx64-nvidia-cuda"

; CHECK: @.str.0 = private constant i8 1
@.str.12 = private constant i8 1
