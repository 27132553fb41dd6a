; A SPIR kernel becomes an entry, with its required size.
; passes: mark-kernels

target triple = "nvptx64-nvidia-cuda"

; CHECK: define ptx_kernel void @k() #0
; CHECK: attributes #0 = { "nvvm.reqntid"="8,4,1" }
define spir_kernel void @k() !reqd_work_group_size !{i32 8, i32 4, i32 1} {
  ret void
}
