; A variable has the name that the back end gives the kernel's first parameter.
; launch: grid=1 block=4
; expect: out = [9, 9, 9, 9]

target triple = "nvptx64-nvidia-cuda"

@k_param_0 = addrspace(1) global i32 9

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %v = load i32, ptr addrspace(1) @k_param_0
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
