; The caller passes a struct, and the callee takes its fields.
; launch: grid=1 block=4
; expect: out = [10, 9, 8, 7]

target triple = "nvptx64-nvidia-cuda"

%pair = type { i32, i32 }
define i32 @diff(i32 %a, i64 %b) noinline {
  %n = trunc i64 %b to i32
  %r = sub i32 %a, %n
  ret i32 %r
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %s = insertvalue %pair { i32 10, i32 0 }, i32 %t, 1
  %v = call i32 @diff(%pair %s) ; <- call-mismatch
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
