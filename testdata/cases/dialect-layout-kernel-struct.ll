; A kernel's struct parameter has its fields elsewhere than a launcher would put them.
; launch: grid=1 block=1
; args: [1, 2]
; expect: error mentioning "data layout"

target datalayout = "e-i64:32"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out, ptr byval({ i32, i64 }) %r) { ; <- foreign-target
  %at = getelementptr i8, ptr %r, i32 4
  %v = load i32, ptr %at
  store i32 %v, ptr addrspace(1) %out
  ret void
}
