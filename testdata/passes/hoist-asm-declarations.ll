; A register that two copies declare is declared once.
; passes: hoist-asm-declarations

target triple = "nvptx64-nvidia-cuda"

define void @f() {
  ; CHECK: .reg .pred low;
  ; CHECK-NOT: .reg
  call void asm sideeffect ".reg .pred low;", ""()
  call void asm sideeffect ".reg .pred low;", ""()
  call void asm sideeffect "setp.eq.u32 low, 0, 0;", ""()
  ret void
}
