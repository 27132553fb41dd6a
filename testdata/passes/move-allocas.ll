; A slot in the local space becomes a generic one.
; passes: move-allocas

target triple = "nvptx64-nvidia-cuda"

define void @f() {
  ; CHECK: [[SLOT:%.*]] = alloca i32, align 4{{$}}
  ; CHECK: addrspacecast ptr [[SLOT]] to ptr addrspace(5)
  %a = alloca i32, addrspace(5)
  store i32 1, ptr addrspace(5) %a
  ret void
}
