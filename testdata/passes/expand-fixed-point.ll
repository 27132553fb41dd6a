; With two fraction bits, -1.25 / 2 is -0.625, which rounds down to -0.75.
; passes: expand-fixed-point,function(instsimplify)

target triple = "nvptx64-nvidia-cuda"

define i16 @f() {
  ; CHECK: ret i16 -3{{$}}
  %v = call i16 @llvm.sdiv.fix.i16(i16 -5, i16 8, i32 2)
  ret i16 %v
}
