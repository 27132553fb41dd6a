; The vector in a struct is stored apart, as an integer.
; passes: pack-stored-lanes

target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %p, { i16, <4 x i1> } %v) {
  ; CHECK: store i16 {{.*}}, align 8
  ; CHECK: store i4 {{.*}}, align 2
  store { i16, <4 x i1> } %v, ptr %p, align 8
  ret void
}
