; An alloca in the shared space; each thread touches only its own element. LLVM or PTX does not
; define this; the expected values are the evident intent.
; launch: grid=1 block=4
; expect: out = [60, 61, 62, 63]
; or: a clear refusal
; stock: llc: Broken function found, compilation aborted

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %a = alloca [4 x i32], align 4, addrspace(3) ; <- address-space
  %p = getelementptr [4 x i32], ptr addrspace(3) %a, i32 0, i32 %t
  %n = add i32 %t, 60
  store volatile i32 %n, ptr addrspace(3) %p
  %v = load volatile i32, ptr addrspace(3) %p
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
