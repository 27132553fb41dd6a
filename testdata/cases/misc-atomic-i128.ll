; A sequentially consistent 128-bit atomic exchange returns the old value.
; launch: grid=1 block=1
; ptx has: fence.sc.sys
; ptx has: exch.b128
; ptx has: fence.acquire.sys
; expect: out = [5]
; or: a clear refusal
; stock: llc: NVPTX AtomicCode Printer does not support "seq_cst" ordering

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@wide = addrspace(1) global i128 92233720368547758080, align 16

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %old = atomicrmw xchg ptr addrspace(1) @wide, i128 1 seq_cst, align 16
  %h = lshr i128 %old, 64
  %v = trunc i128 %h to i32
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
