; Under a layout that aligns i64 to 4 bytes, a record has 12 bytes: in a table, on the stack, and passed by value.
; launch: grid=1 block=1
; args: 1
; expect: out = [3, 4, 0, 4, 12, 3]

target datalayout = "e-i64:32"
target triple = "nvptx64-nvidia-cuda"

%R = type { i32, i64 }
@table = addrspace(1) global [2 x %R] [%R { i32 1, i64 2 }, %R { i32 3, i64 4 }]
@last = addrspace(1) global ptr addrspace(1) getelementptr (%R, ptr addrspace(1) @table, i32 1, i32 0)

define internal i32 @second_word(ptr byval(%R) %r) noinline {
  %at = getelementptr i8, ptr %r, i32 4
  %word = load i32, ptr %at
  ret i32 %word
}

define ptx_kernel void @k(ptr addrspace(1) %out, i32 %i) {
  %copy = alloca %R
  %row = getelementptr %R, ptr addrspace(1) @table, i32 %i
  %record = load %R, ptr addrspace(1) %row
  store %R %record, ptr addrspace(1) %out
  store %R %record, ptr %copy
  %word = call i32 @second_word(ptr byval(%R) %copy)
  %fourth = getelementptr i32, ptr addrspace(1) %out, i32 3
  store i32 %word, ptr addrspace(1) %fourth
  %fifth = getelementptr i32, ptr addrspace(1) %out, i32 4
  store i32 ptrtoint (ptr getelementptr (%R, ptr null, i32 1) to i32), ptr addrspace(1) %fifth
  %pointer = load ptr addrspace(1), ptr addrspace(1) @last
  %tag = load i32, ptr addrspace(1) %pointer
  %sixth = getelementptr i32, ptr addrspace(1) %out, i32 5
  store i32 %tag, ptr addrspace(1) %sixth
  ret void
}
