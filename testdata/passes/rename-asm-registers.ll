; A register that is named like the compiler's is renamed.
; passes: rename-asm-registers

target triple = "nvptx64-nvidia-cuda"

define void @f() {
  ; CHECK: "{ .reg .b32 %asm_r1; mov.b32 %asm_r1, 0; }"
  call void asm sideeffect "{ .reg .b32 %r1; mov.b32 %r1, 0; }", ""()
  ret void
}
