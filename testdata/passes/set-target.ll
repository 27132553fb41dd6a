; A function gets the GPU and the mode of subnormals, and a kernel the limit on registers.
; passes: set-target

target triple = "nvptx64-nvidia-cuda"

; CHECK: attributes #0 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" "nvvm.maxnreg"="40" "target-cpu"="sm_86" }
define ptx_kernel void @k() "target-cpu"="x86-64" "target-features"="+sse2" {
  ret void
}

!kpipe.settings = !{!0, !1, !2}
!0 = !{!"gpu=sm_86"}
!1 = !{!"flush-denormals"}
!2 = !{!"max-registers=40"}
