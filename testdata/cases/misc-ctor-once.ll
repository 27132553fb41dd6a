; A constructor runs once for two kernels and two blocks, and a destructor never.
; launch: grid=2 block=4
; before: earlier
; expect: out = [11, 11, 11, 11]

target triple = "nvptx64-nvidia-cuda"

@runs = addrspace(1) global i32 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @count, ptr null }]
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @count, ptr null }]
define internal void @count() {
  atomicrmw add ptr addrspace(1) @runs, i32 3 monotonic
  ret void
}
define ptx_kernel void @earlier(ptr addrspace(1) %out) {
  atomicrmw add ptr addrspace(1) @runs, i32 1 monotonic
  ret void
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %v = load i32, ptr addrspace(1) @runs
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
