; The lanes that are not loaded come from a `select`.
; passes: keep-masked-lanes

target triple = "nvptx64-nvidia-cuda"

define <2 x i32> @f(ptr %p, <2 x i32> %rest) {
  ; CHECK: [[LOADED:%.*]] = call <2 x i32> @llvm.masked.load{{.*}}, <2 x i32> poison)
  ; CHECK: select <2 x i1> <i1 true, i1 false>, <2 x i32> [[LOADED]], <2 x i32> %rest
  %v = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 8 %p, <2 x i1> <i1 true, i1 false>, <2 x i32> %rest)
  ret <2 x i32> %v
}
