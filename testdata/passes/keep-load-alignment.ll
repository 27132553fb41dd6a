; The optimizer leaves the field of a packed struct at the alignment that it really has.
; passes: keep-load-alignment,function(instcombine)

target triple = "nvptx64-nvidia-cuda"

define i32 @f(ptr %p) {
  ; CHECK: load {{.*}}, align 1
  ; CHECK-NOT: load
  %whole = load { i8, i32 }, ptr %p, align 1
  %field = extractvalue { i8, i32 } %whole, 1
  ret i32 %field
}
