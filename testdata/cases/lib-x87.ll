; Arithmetic in a type that only x86 has.
; launch: grid=1 block=4
; expect: error mentioning "x86_fp80"

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %x = load x86_fp80, ptr addrspace(1) %out ; <- unsupported
  %v = fptosi x86_fp80 %x to i32 ; <- unsupported
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
