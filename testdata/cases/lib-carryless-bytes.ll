; Without carries, 3 times 3, 5, 6 and 7 is 5, 15, 10 and 9.
; launch: grid=1 block=1
; args: [3, 5, 6, 7]
; expect: out = [0x090A0F05]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out, <4 x i8> %x) {
  %v = call <4 x i8> @llvm.clmul.v4i8(<4 x i8> %x, <4 x i8> splat (i8 3))
  store <4 x i8> %v, ptr addrspace(1) %out
  ret void
}
