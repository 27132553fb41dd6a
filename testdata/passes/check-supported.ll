; A type that GPUs lack is refused.
; passes: check-supported
; refuses

target triple = "nvptx64-nvidia-cuda"

define x86_fp80 @f(x86_fp80 %x) {
  ; CHECK: error: `f` uses `x86_fp80`{{.*}} [unsupported]
  %v = fadd x86_fp80 %x, %x
  ret x86_fp80 %v
}
