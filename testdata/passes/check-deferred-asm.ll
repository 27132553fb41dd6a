; clang's error is reported where its statement was.
; passes: check-deferred-asm
; refuses

target triple = "nvptx64-nvidia-cuda"

; CHECK: invalid operand number [source-error]
define void @f() {
  call void asm sideeffect "// kpipe.faulty-asm invalid operand number", ""()
  ret void
}
