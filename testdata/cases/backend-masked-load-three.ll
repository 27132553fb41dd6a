; launch: grid=1 block=1
; expect: out = [4, 9, 6]
; stock: llc: Do not know how to scalarize the result of this operator

target triple = "nvptx64-nvidia-cuda"

@table = addrspace(1) global [4 x i32] [i32 4, i32 5, i32 6, i32 7], align 32

define ptx_kernel void @k(ptr %out) {
  %v = call <3 x i32> @llvm.masked.load.v3i32.p1(ptr addrspace(1) align 16 @table, <3 x i1> <i1 1, i1 0, i1 1>, <3 x i32> splat (i32 9))
  store <3 x i32> %v, ptr %out, align 4
  ret void
}
