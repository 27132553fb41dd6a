; A value of 2,000 bytes is loaded, its source is overwritten, and then it is stored.
; launch: grid=1 block=1
; args: 500
; expect: out = [7]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out, i32 %step) {
  %from = getelementptr i32, ptr addrspace(1) %out, i32 %step
  store volatile i32 7, ptr addrspace(1) %from
  %all = load <500 x i32>, ptr addrspace(1) %from, align 4
  store volatile i32 8, ptr addrspace(1) %from
  store <500 x i32> %all, ptr addrspace(1) %out, align 4
  ret void
}
