; The second of three flags, passed by value, is set.
; launch: grid=1 block=1
; expect: out = [1]

target triple = "nvptx64-nvidia-cuda"

define internal i32 @second(ptr byval([3 x i1]) %flags) noinline optnone {
  %at = getelementptr i1, ptr %flags, i32 1
  %flag = load i1, ptr %at
  %v = zext i1 %flag to i32
  ret i32 %v
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %flags = alloca [3 x i1], align 16
  store [3 x i1] [i1 false, i1 true, i1 true], ptr %flags
  %v = call i32 @second(ptr byval([3 x i1]) %flags)
  store i32 %v, ptr addrspace(1) %out
  ret void
}
