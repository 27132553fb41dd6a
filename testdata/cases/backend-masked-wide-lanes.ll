; A masked load of two 128-bit lanes takes the second from memory, and the first from its last operand.
; launch: grid=1 block=1
; expect: out = [5, 0, 0, 0, 9, 0, 0, 0]

target triple = "nvptx64-nvidia-cuda"

@table = addrspace(1) externally_initialized global <2 x i128> <i128 7, i128 9>, align 32

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %row = getelementptr <2 x i128>, ptr addrspace(1) @table, i32 %t
  %lanes = call <2 x i128> @llvm.masked.load(ptr addrspace(1) align 32 %row, <2 x i1> <i1 0, i1 1>, <2 x i128> splat (i128 5))
  store <2 x i128> %lanes, ptr addrspace(1) %out, align 16
  ret void
}
