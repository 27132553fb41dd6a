; An atomic add targets read-only constant memory. The input has no meaning.
; launch: grid=1 block=4
; expect: error mentioning "limit"
; stock: llc: Cannot select AtomicLoadAdd

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@limit = addrspace(4) externally_initialized global i32 4, align 4

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %v = atomicrmw add ptr addrspace(4) @limit, i32 1 monotonic ; <- constant-write
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
