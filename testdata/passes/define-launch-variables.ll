; Without launches that have an offset, it is a constant zero.
; passes: define-launch-variables

target triple = "nvptx64-nvidia-cuda"

; CHECK: @__kpipe_work_dim = addrspace(1) externally_initialized global i32 1
@__kpipe_work_dim = external addrspace(1) constant i32
; CHECK: @__kpipe_global_offset = addrspace(1) constant [3 x i64] zeroinitializer
@__kpipe_global_offset = external addrspace(1) global [3 x i64]
