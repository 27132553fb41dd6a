; Ordering, scope and alignment stay.
; passes: join-atomic-vectors

target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %p) {
  ; CHECK: load atomic i64, ptr %p syncscope("block") acquire, align 8
  %v = load atomic <2 x i32>, ptr %p syncscope("block") acquire, align 8
  ; CHECK: store atomic i64
  store atomic <2 x i32> %v, ptr %p release, align 8
  ret void
}
