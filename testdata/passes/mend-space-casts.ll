; A cast into the wrong memory that is only undone again is skipped.
; passes: mend-space-casts

target triple = "nvptx64-nvidia-cuda"

define ptr @f(ptr addrspace(1) %p) {
  ; CHECK-NOT: to ptr addrspace(3)
  ; CHECK: addrspacecast ptr addrspace(1) %p to ptr{{$}}
  %wrong = addrspacecast ptr addrspace(1) %p to ptr addrspace(3)
  %back = addrspacecast ptr addrspace(3) %wrong to ptr
  ret ptr %back
}
