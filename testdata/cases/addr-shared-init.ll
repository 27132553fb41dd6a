; A shared-memory variable has a non-zero initializer; each block starts from it. LLVM or PTX does
; not define this; the expected values are the evident intent.
; launch: grid=1 block=4
; expect: out = [2, 3, 5, 7]
; or: a clear refusal
; stock: no diagnostic; the .shared array is emitted without its initializer

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@primes = addrspace(3) global [4 x i32] [i32 2, i32 3, i32 5, i32 7], align 4

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %p = getelementptr [4 x i32], ptr addrspace(3) @primes, i32 0, i32 %t ; <- initializer
  %v = load volatile i32, ptr addrspace(3) %p
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
