; The byte indices 127 and 127 + 1 are 255 elements apart.
; upstream: llvm/llvm-project#204278
; launch: grid=1 block=1
; args: 127
; expect: out = [5, 9]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out, i8 %x) {
  %middle = getelementptr i32, ptr addrspace(1) %out, i32 512
  %low = getelementptr i32, ptr addrspace(1) %middle, i32 -128
  %high = getelementptr i32, ptr addrspace(1) %middle, i32 127
  store volatile i32 9, ptr addrspace(1) %low
  store volatile i32 5, ptr addrspace(1) %high
  %next = add i8 %x, 1
  %p = getelementptr i32, ptr addrspace(1) %middle, i8 %x
  %q = getelementptr i32, ptr addrspace(1) %middle, i8 %next
  %a = load volatile i32, ptr addrspace(1) %p
  %b = load volatile i32, ptr addrspace(1) %q
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %a, ptr addrspace(1) %out
  store i32 %b, ptr addrspace(1) %second
  ret void
}
