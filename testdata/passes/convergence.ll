; A function that leads to a barrier is convergent, and no other.
; passes: mark-convergent

target triple = "nvptx64-nvidia-cuda"

; CHECK: define void @inner() [[MARKED:#[0-9]+]]
define void @inner() {
  call void asm sideeffect "bar.sync 0;", ""()
  ret void
}

; CHECK: define void @outer() [[MARKED]]
define void @outer() {
  call void @inner()
  ret void
}

; CHECK: define void @apart() {
define void @apart() {
  ret void
}

; CHECK: attributes [[MARKED]] = { convergent }
