; A landing pad goes, with the personality.
; passes: drop-unwinding

target triple = "nvptx64-nvidia-cuda"

declare i32 @personality(...)
declare void @g()

define void @f() personality ptr @personality {
  ; CHECK: define void @f() {
  ; CHECK-NEXT: call void @g()
  ; CHECK-NOT: landingpad
  invoke void @g() to label %done unwind label %pad
pad:
  %thrown = landingpad i32 cleanup
  resume i32 %thrown
done:
  ret void
}
