; A runtime's name stands for an operation, but only with the types that it has there.
; passes: raise-quad-calls

target triple = "nvptx64-nvidia-cuda"

declare fp128 @__multf3(fp128, fp128)
declare i32 @sqrtq(fp128)

define fp128 @f(fp128 %a) {
  ; CHECK: fmul fp128 %a, %a
  %v = call fp128 @__multf3(fp128 %a, fp128 %a)
  ; CHECK: call i32 @sqrtq(fp128
  %other = call i32 @sqrtq(fp128 %v)
  ret fp128 %v
}
