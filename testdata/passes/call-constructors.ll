; Constructors run by priority.
; passes: call-constructors

target triple = "nvptx64-nvidia-cuda"

; CHECK: define ptx_kernel void @__kpipe_initialize()
; CHECK-NEXT: call void @early()
; CHECK-NEXT: call void @late()
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 200, ptr @late, ptr null }, { i32, ptr, ptr } { i32 101, ptr @early, ptr null }]

define void @early() {
  ret void
}

define void @late() {
  ret void
}
