; The section becomes an annotation.
; passes: mark-managed

target triple = "nvptx64-nvidia-cuda"

; CHECK: @count = addrspace(1) global i32 0{{$}}
@count = addrspace(1) global i32 0, section "kpipe.managed"
; CHECK: !{ptr addrspace(1) @count, !"managed", i32 1}
