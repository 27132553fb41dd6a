; The caller uses the result of a function that has none. The input has no meaning.
; launch: grid=1 block=4
; expect: error mentioning "notify"

target triple = "nvptx64-nvidia-cuda"

define void @notify() {
  ret void
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %v = call i32 @notify() ; <- call-mismatch
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
