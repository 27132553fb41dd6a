; The file's hash is no part of the name.
; passes: name-private-symbols

target triple = "nvptx64-nvidia-cuda"

; CHECK: @_ZL4fillPi__intern__5d2f9a({{.*}} !kpipe.name [[NAME:![0-9]+]]
define ptx_kernel void @_ZL4fillPi__intern__5d2f9a(ptr %p) !kpipe.declared !0 {
  ret void
}

; CHECK: [[NAME]] = !{!"_ZL4fillPi"}
!0 = !{!"[]"}
