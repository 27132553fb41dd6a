; Shared pointers have 4 bytes, so storing one leaves the next word alone.
; launch: grid=1 block=1
; expect: out = [6, 9]

target datalayout = "e-p3:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@cell = internal addrspace(3) global i32 undef

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %next = getelementptr i32, ptr addrspace(1) %out, i32 1
  store volatile i32 9, ptr addrspace(1) %next
  store i32 6, ptr addrspace(3) @cell
  store volatile ptr addrspace(3) @cell, ptr addrspace(1) %out
  %p = load volatile ptr addrspace(3), ptr addrspace(1) %out
  %v = load i32, ptr addrspace(3) %p
  store i32 %v, ptr addrspace(1) %out
  ret void
}
