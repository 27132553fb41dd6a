; Each ordering gets the fences on its own side.
; passes: order-atomics

target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %p) {
  ; CHECK-LABEL: @f(
  ; CHECK-NEXT: atomicrmw add ptr %p, i32 1 monotonic
  atomicrmw add ptr %p, i32 1 monotonic
  ; CHECK-NEXT: fence syncscope("block") release
  ; CHECK-NEXT: atomicrmw add ptr %p, i32 2 syncscope("block") monotonic
  atomicrmw add ptr %p, i32 2 syncscope("block") release
  ; CHECK-NEXT: atomicrmw add ptr %p, i32 3 syncscope("device") monotonic
  ; CHECK-NEXT: fence syncscope("device") acquire
  atomicrmw add ptr %p, i32 3 syncscope("device") acquire
  ; CHECK-NEXT: fence seq_cst
  ; CHECK-NEXT: atomicrmw add ptr %p, i32 4 monotonic
  ; CHECK-NEXT: fence acquire
  atomicrmw add ptr %p, i32 4 seq_cst
  ret void
}
