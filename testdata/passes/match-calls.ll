; An argument is converted to what the callee takes.
; passes: match-calls

target triple = "nvptx64-nvidia-cuda"

define void @put(i64 %i) {
  ret void
}

define void @f(i32 %i) {
  ; CHECK: [[WIDE:%.*]] = sext i32 %i to i64
  ; CHECK: call void @put(i64 [[WIDE]])
  call void @put(i32 %i)
  ret void
}
