; A cast of what may be null tests for it, unless the pointer is only loaded from.
; passes: keep-null

target triple = "nvptx64-nvidia-cuda"

define ptr @f(ptr addrspace(3) %p) {
  ; CHECK: [[NULL:%.*]] = freeze ptr null
  ; CHECK: %loaded = addrspacecast ptr addrspace(3) %p to ptr
  %loaded = addrspacecast ptr addrspace(3) %p to ptr
  %v = load i32, ptr %loaded
  ; CHECK: [[NONE:%.*]] = icmp eq ptr addrspace(3) %p, addrspacecast (ptr null to ptr addrspace(3))
  ; CHECK: select i1 [[NONE]], ptr [[NULL]], ptr
  %returned = addrspacecast ptr addrspace(3) %p to ptr
  ret ptr %returned
}
