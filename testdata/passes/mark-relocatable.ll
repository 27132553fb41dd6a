; What other files may use or define is marked, and an inline function is not.
; passes: mark-relocatable

target triple = "nvptx64-nvidia-cuda"

; CHECK: @count = weak_odr addrspace(1) global i32 0, !kpipe.linked
@count = linkonce_odr addrspace(1) global i32 0

; CHECK: declare !kpipe.linked {{.*}} @theirs
declare void @theirs()

; CHECK: define void @ours() !kpipe.linked
define void @ours() {
  ret void
}

; CHECK: define linkonce_odr void @everyones() {
define linkonce_odr void @everyones() {
  ret void
}
