; Unrolling is asked for only where it makes the index a constant.
; passes: unroll-tiles

target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: @by_counter
; CHECK: br i1 {{.*}} !llvm.loop
define void @by_counter(i64 %other) {
entry:
  %tile = alloca [8 x i32]
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %tile, i64 %i
  store i32 1, ptr %at
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 8
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @by_argument
; CHECK: br i1 {{.*}} %done{{$}}
define void @by_argument(i64 %other) {
entry:
  %tile = alloca [8 x i32]
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %tile, i64 %other
  store i32 1, ptr %at
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 8
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK: "llvm.loop.unroll.full"
