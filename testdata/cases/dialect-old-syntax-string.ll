; IR text in the LLVM 3.x syntax, with a string that looks like an instruction.
; launch: grid=1 block=1
; expect: out = [97]

target triple = "nvptx64-nvidia-cuda"

@text = addrspace(1) constant [13 x i8] c"a load x* y!\00"
define void @k(i32 addrspace(1)* %out) {
  %first = getelementptr [13 x i8] addrspace(1)* @text, i32 0, i32 0
  %c = load i8 addrspace(1)* %first
  %v = zext i8 %c to i32
  store i32 %v, i32 addrspace(1)* %out
  ret void
}
!nvvm.annotations = !{!0}
!0 = metadata !{void (i32 addrspace(1)*)* @k, metadata !"kernel", i32 1}
