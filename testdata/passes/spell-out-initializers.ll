; Padding and packed lanes are written out; plain data stays.
; passes: spell-out-initializers

target triple = "nvptx64-nvidia-cuda"

; CHECK: @steps = addrspace(1) global [8 x i8] c"\01\00\00\00\02\00\00\00", align 4
@steps = addrspace(1) global [2 x i24] [i24 1, i24 2]
; CHECK: @nibbles = addrspace(1) global [1 x i8] c"!"
@nibbles = addrspace(1) global <2 x i4> <i4 1, i4 2>
; CHECK: @plain = addrspace(1) global [2 x i32]
@plain = addrspace(1) global [2 x i32] [i32 1, i32 2]
