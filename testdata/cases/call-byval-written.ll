; The call passes a copy, and the callee writes through its plain pointer. The original stays.
; launch: grid=1 block=4
; expect: out = [0, 1, 2, 3]

target triple = "nvptx64-nvidia-cuda"

%pair = type { i32, i32 }
define void @spoil(ptr %p) noinline {
  store i32 99, ptr %p
  ret void
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %s = alloca %pair
  store i32 %t, ptr %s
  call void @spoil(ptr byval(%pair) %s) ; <- call-mismatch
  %v = load i32, ptr %s
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
