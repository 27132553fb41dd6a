; Matrices of four-bit lanes are stored packed. The columns (1, 2), (3, 4) and (5, 6) become (1, 3, 5) and (2, 4, 6),
; which is 0x642531. Times the column (1, 1, 0), the first gives (4, 6), which is 0x64.
; launch: grid=1 block=1
; expect: out = [6563121, 100]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %zeroes = load <6 x i4>, ptr addrspace(1) %out
  %matrix = or <6 x i4> %zeroes, <i4 1, i4 2, i4 3, i4 4, i4 5, i4 6>
  %turned = call <6 x i4> @llvm.matrix.transpose(<6 x i4> %matrix, i32 2, i32 3)
  store <6 x i4> %turned, ptr addrspace(1) %out
  %sums = call <2 x i4> @llvm.matrix.multiply(<6 x i4> %matrix, <3 x i4> <i4 1, i4 1, i4 0>, i32 2, i32 3, i32 1)
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store <2 x i4> %sums, ptr addrspace(1) %second
  ret void
}
