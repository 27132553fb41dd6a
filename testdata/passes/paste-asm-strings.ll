; A constant string becomes part of the template.
; passes: paste-asm-strings

target triple = "nvptx64-nvidia-cuda"

@operation = constant [4 x i8] c"max\00"

define i32 @f() {
  ; CHECK: asm "max.s32 $0, 1, 2;"
  %v = call i32 asm "$1.s32 $0, 1, 2;", "=r,X"(ptr @operation)
  ret i32 %v
}
