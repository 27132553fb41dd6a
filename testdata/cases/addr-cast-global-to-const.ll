; A pointer to read-only global data is cast straight to the constant space and read. LLVM or PTX
; does not define this; the expected values are the evident intent.
; launch: grid=1 block=4
; expect: out = [12, 14, 16, 18]
; or: a clear refusal
; stock: no diagnostic; the cast becomes undefined and the argument is never stored

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@data = addrspace(1) externally_initialized constant [4 x i32] [i32 12, i32 14, i32 16, i32 18], align 4
define i32 @fetch(ptr addrspace(4) %p) noinline {
  %x = load i32, ptr addrspace(4) %p
  ret i32 %x
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %g = getelementptr [4 x i32], ptr addrspace(1) @data, i32 0, i32 %t
  %c = addrspacecast ptr addrspace(1) %g to ptr addrspace(4) ; <- address-space
  %v = call i32 @fetch(ptr addrspace(4) %c)
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
