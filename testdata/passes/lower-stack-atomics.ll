; An atomic on the stack is a load and a store.
; passes: lower-stack-atomics

target triple = "nvptx64-nvidia-cuda"

define void @f() {
  %slot = alloca i32
  ; CHECK-NOT: atomicrmw
  ; CHECK: load i32, ptr %slot
  ; CHECK: store i32 %{{.*}}, ptr %slot
  atomicrmw add ptr %slot, i32 5 monotonic
  ret void
}
