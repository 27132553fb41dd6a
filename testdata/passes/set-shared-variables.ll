; One thread sets the first value, and the others wait.
; passes: set-shared-variables

target triple = "nvptx64-nvidia-cuda"

@seed = addrspace(3) global i32 7

define ptx_kernel void @k(ptr %out) {
  ; CHECK: @seed = addrspace(3) global i32 undef
  ; CHECK: store i32 7, ptr addrspace(3) @seed
  ; CHECK: call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  ; CHECK: %v = load
  %v = load i32, ptr addrspace(3) @seed
  store i32 %v, ptr %out
  ret void
}
