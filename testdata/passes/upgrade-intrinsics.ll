; NVVM IR's modes become part of the name.
; passes: upgrade-intrinsics

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.ptx.read.tid.x()
declare { i32, i1 } @llvm.nvvm.shfl.sync.i32(i32, i32, i32, i32, i32)

define { i32, i1 } @f(i32 %x) {
  ; CHECK: call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %t = call i32 @llvm.ptx.read.tid.x()
  ; CHECK: call { i32, i1 } @llvm.nvvm.shfl.sync.down.i32p(i32 -1, i32 %x, i32 1, i32 31)
  %r = call { i32, i1 } @llvm.nvvm.shfl.sync.i32(i32 -1, i32 2, i32 %x, i32 1, i32 31)
  ret { i32, i1 } %r
}
