; A vector is printed lane by lane, and a constant precision is written out.
; passes: lower-printf

target triple = "nvptx64-nvidia-cuda"

@text = constant [12 x i8] c"%v2hld %.*f\00"
declare i32 @printf(ptr, ...)

define void @f(<2 x i32> %v) {
  ; CHECK: c"%d,%d %.3f\00"
  ; CHECK: call i32 @vprintf(
  call i32 (ptr, ...) @printf(ptr @text, <2 x i32> %v, i32 3, double 1.0)
  ret void
}
