; A local pointer becomes an offset, and metadata says so.
; passes: lower-local-params

target triple = "nvptx64-nvidia-cuda"

; CHECK: @__kpipe_dynamic_shared = external addrspace(3) global [0 x i8], align 128
; CHECK: define ptx_kernel void @k(i32 %tile) !kpipe.param.0 [[NOTE:![0-9]+]]
; CHECK: getelementptr i8, ptr addrspace(3) @__kpipe_dynamic_shared
; CHECK: [[NOTE]] = !{!"local 32"}
define ptx_kernel void @k(ptr addrspace(3) align 32 %tile) {
  store i32 1, ptr addrspace(3) %tile
  ret void
}
