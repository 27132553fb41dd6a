; The names are those of nvcc 13.0. A static helper keeps its own.
; passes: use-nvcc-symbols

target triple = "nvptx64-nvidia-cuda"

; CHECK: @scale = internal addrspace(4) externally_initialized constant
@_ZL5scale = internal addrspace(4) constant i32 0, !kpipe.declared !0

; CHECK: @_Z4fillPi(
define ptx_kernel void @_ZL4fillPi(ptr %p) !kpipe.declared !0 {
  ret void
}

; CHECK: @_ZN2aL4fillEPi(
define ptx_kernel void @_ZN2aLL4fillEPi(ptr %p) !kpipe.declared !0 {
  ret void
}

; CHECK: @_ZL6helperv(
define internal void @_ZL6helperv() {
  ret void
}

!0 = !{!"[]"}
