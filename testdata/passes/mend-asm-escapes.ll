; Old braces and a stray dollar are respelt.
; passes: mend-asm-escapes

target triple = "nvptx64-nvidia-cuda"

define void @f() {
  ; CHECK: asm sideeffect "{ bra $$done; $$done: }"
  call void asm sideeffect "$( bra $done; $done: $)", ""()
  ret void
}
