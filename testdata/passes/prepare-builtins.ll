; A builtin takes generic pointers, may be inlined, and gives way to a definition of the same name.
; passes: prepare-builtins

target triple = "nvptx64-nvidia-cuda"

; CHECK: define linkonce_odr void @builtin(ptr %table) {
define void @builtin(ptr addrspace(4) %table) "no-builtins" {
  ret void
}
