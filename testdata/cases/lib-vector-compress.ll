; The lanes 10, 20, 30, 40 are compressed under the mask 0b1010, over -1s.
; launch: grid=1 block=1
; args: 10
; expect: out = [20, 40, -1, -1]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out, i8 %bits) {
  %low = trunc i8 %bits to i4
  %mask = bitcast i4 %low to <4 x i1>
  %v = call <4 x i32> @llvm.experimental.vector.compress.v4i32(<4 x i32> <i32 10, i32 20, i32 30, i32 40>, <4 x i1> %mask, <4 x i32> splat (i32 -1))
  store <4 x i32> %v, ptr addrspace(1) %out
  ret void
}
