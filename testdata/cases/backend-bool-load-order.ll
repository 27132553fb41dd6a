; A bit is read from the stack before that part of the stack is given up, and handed to a call.
; launch: grid=1 block=1
; expect: out = [1]

target triple = "nvptx64-nvidia-cuda"

define i32 @widen(i1 %bit) noinline optnone {
  %word = zext i1 %bit to i32
  ret i32 %word
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %zero = load i32, ptr addrspace(1) %out
  %count = add i32 %zero, 1
  %top = call ptr @llvm.stacksave()
  %bits = alloca i1, i32 %count
  store i1 true, ptr %bits
  %same = getelementptr i8, ptr %bits, i32 %zero
  %bit = load i1, ptr %same
  call void @llvm.stackrestore(ptr %top)
  %word = call i32 @widen(i1 %bit)
  store i32 %word, ptr addrspace(1) %out
  ret void
}
