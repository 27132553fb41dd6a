; A store to constant memory is refused.
; passes: check-constant-writes
; refuses

target triple = "nvptx64-nvidia-cuda"

@limit = addrspace(4) global i32 0

define void @f() {
  ; CHECK: error: {{.*}}limit{{.*}} [constant-write]
  store i32 1, ptr addrspace(4) @limit
  ret void
}
