; The module's data layout aligns i128 to 8 bytes, and its code mixes field indices with the byte offsets of that layout.
; launch: grid=1 block=1
; expect: out = [7, 0, 9, 0, 0, 0, 5]
; stock: right

target datalayout = "e-i64:64-i128:64-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

%R = type { i64, i128 }

define ptx_kernel void @k(ptr addrspace(1) %out) {
  store i64 7, ptr addrspace(1) %out, align 8
  %wide = getelementptr %R, ptr addrspace(1) %out, i32 0, i32 1
  store i128 9, ptr addrspace(1) %wide, align 8
  %second = getelementptr %R, ptr addrspace(1) %out, i32 1
  store i64 5, ptr addrspace(1) %second, align 8
  ret void
}
