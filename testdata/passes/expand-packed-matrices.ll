; Lanes of whole bytes are left to LLVM.
; passes: expand-packed-matrices

define void @f(<4 x i33> %odd, <4 x i32> %plain) {
  ; CHECK-NOT: call <4 x i33>
  %a = call <4 x i33> @llvm.matrix.transpose(<4 x i33> %odd, i32 2, i32 2)
  ; CHECK: call <4 x i32> @llvm.matrix.transpose
  %b = call <4 x i32> @llvm.matrix.transpose(<4 x i32> %plain, i32 2, i32 2)
  ret void
}
