; Where nothing is stored at a plain number, 0 is null.
; passes: place-shared-zero

target triple = "nvptx64-nvidia-cuda"

define i1 @f(ptr addrspace(3) %p) {
  ; CHECK: icmp eq ptr addrspace(3) %p, addrspacecast (ptr null to ptr addrspace(3))
  %none = icmp eq ptr addrspace(3) %p, null
  ret i1 %none
}
