; A bare pragma goes, and a count stays.
; passes: leave-loops-rolled

target triple = "nvptx64-nvidia-cuda"

define void @bare(i64 %other) {
entry:
  %tile = alloca [8 x i32]
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %tile, i64 %i
  store i32 1, ptr %at
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 8
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

define void @counted(i64 %other) {
entry:
  %tile = alloca [8 x i32]
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %tile, i64 %i
  store i32 1, ptr %at
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 8
  br i1 %more, label %loop, label %done, !llvm.loop !2
done:
  ret void
}

; CHECK-NOT: unroll.enable
; CHECK: "llvm.loop.unroll.count", i32 2
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.enable"}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.unroll.count", i32 2}
