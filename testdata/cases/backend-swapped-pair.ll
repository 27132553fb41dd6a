; From sm_100 on, two words are one register. Each word's bytes are swapped.
; arch: sm_100
; launch: grid=1 block=1
; expect: out = [16777216, 33554432]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %zeroes = load <2 x i32>, ptr addrspace(1) %out
  %counted = add <2 x i32> %zeroes, <i32 1, i32 2>
  %swapped = call <2 x i32> @llvm.bswap(<2 x i32> %counted)
  store <2 x i32> %swapped, ptr addrspace(1) %out
  ret void
}
