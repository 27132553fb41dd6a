; The callee returns a shared pointer, and the caller reads a generic one.
; launch: grid=1 block=4
; expect: out = [50, 51, 52, 53]

target triple = "nvptx64-nvidia-cuda"

@cells = internal addrspace(3) global [4 x i32] undef
define ptr addrspace(3) @cell(i32 %i) noinline {
  %p = getelementptr i32, ptr addrspace(3) @cells, i32 %i
  %n = add i32 %i, 50
  store i32 %n, ptr addrspace(3) %p
  ret ptr addrspace(3) %p
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %p = call ptr @cell(i32 %t) ; <- call-mismatch
  %v = load i32, ptr %p
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
