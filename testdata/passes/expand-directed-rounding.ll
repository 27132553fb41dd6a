; 2^24 + 1 rounds upward to 2^24 + 2.
; passes: expand-directed-rounding,function(instsimplify)

target triple = "nvptx64-nvidia-cuda"

define float @f() {
  ; CHECK: ret float 0x4170000020000000{{$}}
  %v = call float @llvm.fptrunc.round.f32.f64(double 16777217.0, metadata !"round.upward")
  ret float %v
}
