; The kernel is marked only in nvvm.annotations, for an old triple, with a typed pointer and an old
; barrier.
; launch: grid=1 block=1
; expect: out = [5]

target triple = "ptx64-unknown-unknown"

declare void @llvm.ptx.bar.sync(i32)

define void @k(i32 addrspace(1)* %out) {
  call void @llvm.ptx.bar.sync(i32 0)
  store i32 5, i32 addrspace(1)* %out
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{void (i32 addrspace(1)*)* @k, !"kernel", i32 1}
