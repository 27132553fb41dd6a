; SPIR's constant and generic spaces get NVPTX's numbers, and a field keeps its offset.
; passes: retarget

target datalayout = "e-i64:32"
; CHECK: target triple = "nvptx64-nvidia-cuda"
target triple = "spir64"

; CHECK: define i64 @f(ptr addrspace(4) %table, ptr %record)
define i64 @f(ptr addrspace(2) %table, ptr addrspace(4) %record) {
  ; CHECK: getelementptr i8, ptr %{{.*}}, i64 4
  %field = getelementptr { i32, i64 }, ptr addrspace(4) %record, i32 0, i32 1
  %v = load i64, ptr addrspace(4) %field
  ret i64 %v
}
