; 100,000 rounds lose their pragma, and 100 keep it.
; passes: spare-long-loops

define void @f(ptr %p) {
entry:
  br label %long
long:
  %i = phi i32 [0, %entry], [%next_i, %long]
  store volatile i32 %i, ptr %p
  %next_i = add nuw i32 %i, 1
  %more_i = icmp ult i32 %next_i, 100000
  br i1 %more_i, label %long, label %short, !llvm.loop !0
short:
  %j = phi i32 [0, %long], [%next_j, %short]
  store volatile i32 %j, ptr %p
  %next_j = add nuw i32 %j, 1
  %more_j = icmp ult i32 %next_j, 100
  ; CHECK: br i1 %more_j, {{.*}} !llvm.loop [[KEPT:![0-9]+]]
  br i1 %more_j, label %short, label %end, !llvm.loop !1
end:
  ret void
}

; CHECK-NOT: distinct !{!{{[0-9]+}}, !{{[0-9]+}}}
; CHECK: [[KEPT]] = distinct !{[[KEPT]], [[ENABLE:![0-9]+]]}
; CHECK: [[ENABLE]] = !{!"llvm.loop.unroll.enable"}
!0 = distinct !{!0, !2}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.unroll.enable"}
