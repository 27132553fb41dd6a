; Both pointers become generic, and keep their alignment.
; passes: unify-move-spaces

target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %to, ptr addrspace(1) %from, i64 %n) {
  ; CHECK: call void @llvm.memmove.p0.p0.i64(ptr %to, ptr align 4 %{{.*}}, i64 %n
  call void @llvm.memmove.p0.p1.i64(ptr %to, ptr addrspace(1) align 4 %from, i64 %n, i1 false)
  ret void
}
