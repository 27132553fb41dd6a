; All but the entries and what the host can set becomes internal.
; passes: keep-only-entries

target triple = "nvptx64-nvidia-cuda"

; CHECK: @state = addrspace(1) global
@state = linkonce_odr addrspace(1) global i32 0
; CHECK: @table = internal addrspace(1) constant
@table = addrspace(1) constant i32 0

; CHECK: define ptx_kernel void @wanted()
define weak ptx_kernel void @wanted() {
  ret void
}

; CHECK: define internal ptx_kernel void @other()
define ptx_kernel void @other() {
  ret void
}

!kpipe.settings = !{!0}
!0 = !{!"entry=wanted"}
