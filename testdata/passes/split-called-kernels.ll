; A called kernel gets a twin that is a function.
; passes: split-called-kernels

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @fill() {
  ret void
}

define ptx_kernel void @k() {
  ; CHECK: call void @fill.body()
  call void @fill()
  ret void
}
