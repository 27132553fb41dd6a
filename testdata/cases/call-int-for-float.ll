; An integer is passed for a float: its value or its bits could be meant.
; launch: grid=1 block=4
; expect: error mentioning "half_of"

target triple = "nvptx64-nvidia-cuda"

define float @half_of(float %x) {
  %r = fmul float %x, 0.5
  ret float %r
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %r = call float @half_of(i32 %t) ; <- call-mismatch
  %v = fptosi float %r to i32
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
