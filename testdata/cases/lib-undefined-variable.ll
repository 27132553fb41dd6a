; A variable is declared and defined nowhere.
; launch: grid=1 block=4
; expect: error mentioning "rates"

target triple = "nvptx64-nvidia-cuda"

@rates = external addrspace(1) global i32

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %v = load i32, ptr addrspace(1) @rates ; <- undefined-variable
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
