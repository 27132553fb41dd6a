; The second field of either pair is read, and one is chosen.
; passes: select-elements

target triple = "nvptx64-nvidia-cuda"

define i32 @f(i64 %i, [2 x { i32, i32 }] %pairs) {
  %slot = alloca [2 x { i32, i32 }]
  store [2 x { i32, i32 }] %pairs, ptr %slot
  %at = getelementptr { i32, i32 }, ptr %slot, i64 %i, i32 1
  ; CHECK: getelementptr {{.*}}i8, ptr %slot, i64 4
  ; CHECK: [[FIRST:%.*]] = load i32
  ; CHECK: getelementptr {{.*}}i8, ptr %slot, i64 12
  ; CHECK: [[SECOND:%.*]] = load i32
  ; CHECK: [[IS:%.*]] = icmp eq i64 %i, 1
  ; CHECK: select i1 [[IS]], i32 [[SECOND]], i32 [[FIRST]]
  %v = load i32, ptr %at
  ret i32 %v
}
