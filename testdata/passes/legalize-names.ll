; A name that PTX forbids is escaped, and a valid one stays.
; passes: legalize-names

target triple = "nvptx64-nvidia-cuda"

; CHECK: @"cfg_$2e_base" =
@cfg.base = addrspace(1) global i32 0
; CHECK: @plain =
@plain = addrspace(1) global i32 0
