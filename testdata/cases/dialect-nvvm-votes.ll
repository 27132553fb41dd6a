; NVVM IR's vote, match and fence. Threads 1 and 3 are odd: the ballot, then any, all, and whether the numbers match.
; launch: grid=1 block=4
; expect: out = [10, 1, 0, 0]
; ptx has: membar.cta

target triple = "nvptx64-nvidia-cuda"

declare { i32, i1 } @llvm.nvvm.vote.sync(i32, i32, i1)
declare { i32, i1 } @llvm.nvvm.match.all.sync.i32(i32, i32)
declare void @llvm.nvvm.membar(i32)

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %odd = trunc i32 %t to i1
  %ballot = call { i32, i1 } @llvm.nvvm.vote.sync(i32 15, i32 3, i1 %odd)
  %any = call { i32, i1 } @llvm.nvvm.vote.sync(i32 15, i32 1, i1 %odd)
  %all = call { i32, i1 } @llvm.nvvm.vote.sync(i32 15, i32 0, i1 %odd)
  %match = call { i32, i1 } @llvm.nvvm.match.all.sync.i32(i32 15, i32 %t)
  call void @llvm.nvvm.membar(i32 1)
  %mask = extractvalue { i32, i1 } %ballot, 0
  %b1 = extractvalue { i32, i1 } %any, 1
  %b2 = extractvalue { i32, i1 } %all, 1
  %b3 = extractvalue { i32, i1 } %match, 1
  %f1 = insertelement <4 x i1> zeroinitializer, i1 %b1, i32 1
  %f2 = insertelement <4 x i1> %f1, i1 %b2, i32 2
  %f3 = insertelement <4 x i1> %f2, i1 %b3, i32 3
  %flags = zext <4 x i1> %f3 to <4 x i32>
  %v = insertelement <4 x i32> %flags, i32 %mask, i32 0
  store <4 x i32> %v, ptr addrspace(1) %out
  ret void
}
