; A 32-bit shift is guarded by a test of its count while that is still 64 bits wide.
; upstream: llvm/llvm-project#201165
; launch: grid=1 block=4
; expect: out = [125, 0, 0, 0]

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@inputs = addrspace(1) global [4 x i64] [i64 3, i64 32, i64 4294967296, i64 4294967297]

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %in = getelementptr i64, ptr addrspace(1) @inputs, i32 %t
  %x = load volatile i64, ptr addrspace(1) %in
  %big = icmp ugt i64 %x, 31
  %n = trunc i64 %x to i32
  %s = lshr i32 1000, %n
  %v = select i1 %big, i32 0, i32 %s
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
