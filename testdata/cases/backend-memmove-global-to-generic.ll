; Bytes are moved from a global pointer to a generic one, and their number is not constant.
; upstream: llvm/llvm-project#200469
; launch: grid=1 block=4
; expect: out = [11, 12, 13, 14]

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@inputs = addrspace(1) global [4 x i64] [i64 4, i64 4, i64 4, i64 4]
@numbers = addrspace(1) global [4 x i32] [i32 11, i32 12, i32 13, i32 14]
@room = addrspace(1) global [4 x i32] zeroinitializer
@source = addrspace(1) global ptr addrspace(1) @numbers
@target = addrspace(1) global ptr addrspacecast (ptr addrspace(1) @room to ptr)

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %in = getelementptr i64, ptr addrspace(1) @inputs, i32 %t
  %x = load volatile i64, ptr addrspace(1) %in
  %from = load volatile ptr addrspace(1), ptr addrspace(1) @source
  %to = load volatile ptr, ptr addrspace(1) @target
  %s = getelementptr i32, ptr addrspace(1) %from, i32 %t
  %d = getelementptr i32, ptr %to, i32 %t
  call void @llvm.memmove.p0.p1.i64(ptr %d, ptr addrspace(1) %s, i64 %x, i1 false)
  %v = load volatile i32, ptr %d
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
