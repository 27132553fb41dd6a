; The shfl intrinsic without .sync, in a warp with only four threads: all read lane 2.
; launch: grid=1 block=4
; expect: out = [20, 20, 20, 20]
; stock: llc: Cannot select: intrinsic %llvm.nvvm.shfl.idx.i32

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.shfl.idx.i32(i32, i32, i32)

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %x = mul i32 %t, 10
  %v = call i32 @llvm.nvvm.shfl.idx.i32(i32 %x, i32 2, i32 31) ; <- warp-sync
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
