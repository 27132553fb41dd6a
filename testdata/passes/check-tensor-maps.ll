; Only the parameter that is copied to the stack is refused.
; passes: check-tensor-maps
; refuses

target triple = "nvptx64-nvidia-cuda"

; CHECK-NOT: in_place
define ptx_kernel void @in_place(ptr byval([128 x i8]) align 64 "nvvm.grid_constant" %map) {
  call void asm sideeffect "prefetch.tensormap [$0];", "l"(ptr %map)
  ret void
}

; CHECK: `copied` uses a tensor map on its stack
define ptx_kernel void @copied(ptr byval([128 x i8]) align 64 %map) {
  call void @llvm.nvvm.prefetch.tensormap.p0(ptr %map)
  ret void
}
