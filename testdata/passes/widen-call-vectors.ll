; A mask is passed as bytes, in a struct too.
; passes: widen-call-vectors

target triple = "nvptx64-nvidia-cuda"

; CHECK: define <8 x i8> @first({ <8 x i8>, i32 } %pair)
define <8 x i1> @first({ <8 x i1>, i32 } %pair) {
  ; CHECK: call <8 x i8> @first({ <8 x i8>, i32 }
  %v = call <8 x i1> @first({ <8 x i1>, i32 } %pair)
  ret <8 x i1> %v
}
