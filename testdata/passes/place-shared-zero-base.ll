; Where something is stored at a plain number, that counts from dynamic shared memory.
; passes: place-shared-zero

target triple = "nvptx64-nvidia-cuda"

define void @f(i32 %i) {
  ; CHECK: getelementptr i32, ptr addrspace(3) @__kpipe_dynamic_shared, i32 %i
  %p = getelementptr i32, ptr addrspace(3) null, i32 %i
  store i32 1, ptr addrspace(3) %p
  ret void
}
