; An address that leads back to its variable is stored by the initializer.
; passes: defer-initializers

target triple = "nvptx64-nvidia-cuda"

; CHECK: @only = addrspace(1) global ptr addrspace(1) null
; CHECK: define ptx_kernel void @__kpipe_initialize()
; CHECK: store ptr addrspace(1) @only, ptr addrspace(1) @only
@only = addrspace(1) global ptr addrspace(1) @only
