; A variable is in a space that PTX lacks.
; launch: grid=1 block=4
; expect: error mentioning "counter"

target triple = "nvptx64-nvidia-cuda"

@counter = addrspace(9) global i32 1

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %v = load volatile i32, ptr addrspace(9) @counter ; <- address-space, unsupported
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
