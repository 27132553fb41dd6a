; Each thread starts from the first value, on its stack.
; passes: lower-thread-locals

target triple = "nvptx64-nvidia-cuda"

@count = thread_local global i32 11

define ptx_kernel void @k(ptr %out) {
  ; CHECK: = alloca
  ; CHECK: store i32 11, ptr [[COPY:%.*]],
  ; CHECK: load i32, ptr [[COPY]]
  %v = load i32, ptr @count
  store i32 %v, ptr %out
  ret void
}
