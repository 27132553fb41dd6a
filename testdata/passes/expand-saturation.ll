; 1.5 saturates to one bit as 1.
; passes: expand-saturation,function(instsimplify)

target triple = "nvptx64-nvidia-cuda"

define i1 @f() {
  ; CHECK: ret i1 true{{$}}
  %v = call i1 @llvm.fptoui.sat.i1.f32(float 1.5)
  ret i1 %v
}
