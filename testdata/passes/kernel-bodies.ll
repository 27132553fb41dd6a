; The body of a kernel is inlined, and no other function.
; passes: inline-kernel-bodies,always-inline

target triple = "nvptx64-nvidia-cuda"

define void @__clang_ocl_kern_imp_k(ptr %p) noinline {
  store i32 1, ptr %p
  ret void
}

define void @__clang_ocl_kern_imp_other() noinline { ret void }

define ptx_kernel void @k(ptr %p) {
  ; CHECK-LABEL: ptx_kernel void @k(
  ; CHECK-NEXT: store i32 1, ptr %p
  call void @__clang_ocl_kern_imp_k(ptr %p)
  ; CHECK-NEXT: call void @__clang_ocl_kern_imp_other()
  call void @__clang_ocl_kern_imp_other()
  ret void
}
