; IR text in the LLVM 3.x syntax, with names and a comment that look like instructions.
; launch: grid=1 block=1
; expect: out = [5]

target triple = "nvptx64-nvidia-cuda"

@"a load i8* b" = addrspace(1) global [2 x i32] [i32 4, i32 5]
define void @k(i32 addrspace(1)* %out) {
  %my.getelementptr = load i32 addrspace(1)* getelementptr ([2 x i32] addrspace(1)* @"a load i8* b", i32 0, i32 1) ; load i8* %p
  store i32 %my.getelementptr, i32 addrspace(1)* %out
  ret void
}
!nvvm.annotations = !{!0}
!0 = metadata !{void (i32 addrspace(1)*)* @k, metadata !"kernel", i32 1}
