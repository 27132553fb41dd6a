; The first lane's count is 0 or 2^64, and here 0, so that lane keeps its 5.
; launch: grid=1 block=1
; expect: out = [5]

target triple = "nvptx64-nvidia-cuda"

@table = addrspace(1) externally_initialized global <4 x i128> <i128 5, i128 0, i128 0, i128 0>

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %whole = load <4 x i128>, ptr addrspace(1) @table
  %lanes = trunc <4 x i128> %whole to <4 x i65>
  %counts = and <4 x i65> %lanes, <i65 u0x10000000000000000, i65 801, i65 513, i65 0>
  %fits = icmp ult <4 x i65> %counts, splat (i65 65)
  %shifted = lshr <4 x i65> %lanes, %counts
  %guarded = select <4 x i1> %fits, <4 x i65> %shifted, <4 x i65> zeroinitializer
  %wide = zext <4 x i65> %guarded to <4 x i128>
  store volatile <4 x i128> %wide, ptr addrspace(1) @table
  %first = load volatile i32, ptr addrspace(1) @table
  store i32 %first, ptr addrspace(1) %out
  ret void
}
