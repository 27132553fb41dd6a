; A pair of halves, 1 and 2, is stored and loaded atomically, and made canonical.
; launch: grid=1 block=1
; expect: out = [0x40003C00, 0x40003C00]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  store atomic volatile <2 x half> <half 1.0, half 2.0>, ptr addrspace(1) %out release, align 4
  %unused = load atomic <2 x i32>, ptr addrspace(1) %out acquire, align 8
  %pair = load atomic volatile <2 x half>, ptr addrspace(1) %out acquire, align 4
  %v = call <2 x half> @llvm.canonicalize.v2f16(<2 x half> %pair)
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store <2 x half> %v, ptr addrspace(1) %second
  ret void
}
