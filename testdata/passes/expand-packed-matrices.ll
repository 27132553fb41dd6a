; A function that keeps lanes of whole bytes is left to LLVM.
; passes: expand-packed-matrices

define void @odd(<4 x i33> %m, ptr %p) {
  ; CHECK-NOT: call <4 x i33>
  %turned = call <4 x i33> @llvm.matrix.transpose(<4 x i33> %m, i32 2, i32 2)
  store <4 x i33> %turned, ptr %p
  ret void
}

define void @plain(<4 x i32> %m, ptr %p) {
  ; CHECK: call <4 x i32> @llvm.matrix.transpose
  %turned = call <4 x i32> @llvm.matrix.transpose(<4 x i32> %m, i32 2, i32 2)
  store <4 x i32> %turned, ptr %p
  ret void
}
