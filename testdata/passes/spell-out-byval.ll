; Callee and call both take bytes.
; passes: spell-out-byval

target triple = "nvptx64-nvidia-cuda"

; CHECK: define void @f(ptr byval([8 x i8]) align 4 %p)
define void @f(ptr byval({ i1, i24 }) %p) {
  ; CHECK: call void @f(ptr byval([8 x i8]) align 4 %p)
  call void @f(ptr byval({ i1, i24 }) %p)
  ret void
}
