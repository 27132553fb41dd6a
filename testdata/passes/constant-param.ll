; A constant parameter becomes generic, and a constant variable stays in its bank.
; passes: lower-constant-pointers

target triple = "nvptx64-nvidia-cuda"

; CHECK: @table = addrspace(4) constant i32 1
@table = addrspace(4) constant i32 1

; CHECK: define ptx_kernel void @k(ptr noalias %given, ptr %out)
; CHECK: load i32, ptr %given
; CHECK: load i32, ptr addrspacecast (ptr addrspace(4) @table to ptr)
define ptx_kernel void @k(ptr addrspace(4) %given, ptr %out) {
  %a = load i32, ptr addrspace(4) %given
  %b = load i32, ptr addrspace(4) @table
  %sum = add i32 %a, %b
  store i32 %sum, ptr %out
  ret void
}
