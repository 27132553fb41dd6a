; The bytes of 3.0 as a half are 0x00 and 0x42. They are stored as 0x42, 0x42, 0x00.
; launch: grid=1 block=1
; expect: out = [16962]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %zero = load half, ptr addrspace(1) %out
  %three = fadd half %zero, 3.0
  %bytes = bitcast half %three to <2 x i8>
  %mixed = shufflevector <2 x i8> %bytes, <2 x i8> poison, <3 x i32> <i32 1, i32 1, i32 0>
  store <3 x i8> %mixed, ptr addrspace(1) %out, align 4
  ret void
}
