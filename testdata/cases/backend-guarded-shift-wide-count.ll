; A 64-bit shift gives 0 for a count of 64 or more; two of the counts lie past 2^32.
; upstream: llvm/llvm-project#201165
; launch: grid=1 block=4
; expect: out = [40, 0, 0, 0]

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@inputs = addrspace(1) global [4 x i64] [i64 3, i64 64, i64 4294967296, i64 4294967297]

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %in = getelementptr i64, ptr addrspace(1) @inputs, i32 %t
  %x = load volatile i64, ptr addrspace(1) %in
  %ok = icmp ult i64 %x, 64
  %s = shl i64 5, %x
  %r = select i1 %ok, i64 %s, i64 0
  store volatile i64 %r, ptr addrspace(1) %in
  %v = trunc i64 %r to i32
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
