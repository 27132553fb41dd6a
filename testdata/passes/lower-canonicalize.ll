; Only a NaN is touched.
; passes: lower-canonicalize

target triple = "nvptx64-nvidia-cuda"

define bfloat @f(bfloat %x) {
  ; CHECK: [[NAN:%.*]] = fcmp uno bfloat %x, %x
  ; CHECK: select i1 [[NAN]], bfloat %{{.*}}, bfloat %x
  %v = call bfloat @llvm.canonicalize.bf16(bfloat %x)
  ret bfloat %v
}
