; An alias of a kernel is a kernel.
; passes: resolve-aliases

target triple = "nvptx64-nvidia-cuda"

; CHECK-NOT: = alias
; CHECK: define {{.*}}ptx_kernel void @k()
@k = alias void (), ptr @body

define private ptx_kernel void @body() {
  ret void
}
