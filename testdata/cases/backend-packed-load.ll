; Lanes of seven bits lie packed. 0x1FFFFFF81 holds 1, then three times 127, then 31.
; launch: grid=1 block=1
; expect: out = [1, 127, 31]

target triple = "nvptx64-nvidia-cuda"

@table = addrspace(1) externally_initialized global [4 x i64] [i64 u0x1FFFFFF81, i64 0, i64 0, i64 0], align 32

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %lanes = load <24 x i7>, ptr addrspace(1) @table, align 32
  %three = shufflevector <24 x i7> %lanes, <24 x i7> poison, <3 x i32> <i32 0, i32 1, i32 4>
  %wide = zext <3 x i7> %three to <3 x i32>
  store <3 x i32> %wide, ptr addrspace(1) %out, align 4
  ret void
}
