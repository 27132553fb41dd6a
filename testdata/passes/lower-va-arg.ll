; A variadic argument is read with plain loads.
; passes: lower-va-arg

target triple = "nvptx64-nvidia-cuda"

define i32 @f(ptr %list) {
  ; CHECK-NOT: = va_arg
  ; CHECK: load ptr, ptr %list
  ; CHECK: load i32
  %v = va_arg ptr %list, i32
  ret i32 %v
}
