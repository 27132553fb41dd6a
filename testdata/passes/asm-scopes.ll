; Only what declares something for itself gets braces.
; passes: scope-asm

target triple = "nvptx64-nvidia-cuda"

define void @f(i32 %x) {
  ; CHECK: "{ .reg .b32 t; mov.b32 t, $0; }"
  call void asm sideeffect ".reg .b32 t; mov.b32 t, $0;", "r"(i32 %x)
  ; CHECK: "{ .reg .b32 u; mov.b32 u, $0; }"
  call void asm sideeffect "{ .reg .b32 u; mov.b32 u, $0; }", "r"(i32 %x)
  ; CHECK: "st.shared::cta.v2.b32 [$0], {$0, $0};"
  call void asm sideeffect "st.shared::cta.v2.b32 [$0], {$0, $0};", "r"(i32 %x)
  ; CHECK: sideeffect ".reg .b32 lent;"
  call void asm ".reg .b32 lent;", ""()
  ; CHECK: sideeffect "mov.b32 lent, $0;"
  call void asm "mov.b32 lent, $0;", "r"(i32 %x)
  ret void
}
