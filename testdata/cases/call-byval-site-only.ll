; The call site passes a struct byval; the callee takes a plain pointer and only reads it. LLVM or
; PTX does not define this; the expected values are the evident intent.
; launch: grid=1 block=4
; expect: out = [6, 9, 12, 15]
; stock: ptxas: Type of argument does not match formal parameter 'ends_param_0'

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
%trio = type { i32, i32, i32 }
define i32 @ends(ptr %p) noinline {
  %a = load i32, ptr %p
  %pc = getelementptr %trio, ptr %p, i32 0, i32 2
  %c = load i32, ptr %pc
  %r = mul i32 %a, %c
  ret i32 %r
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %s = alloca %trio, align 4
  %a = add i32 %t, 2
  %init = insertvalue %trio { i32 0, i32 77, i32 3 }, i32 %a, 0
  store %trio %init, ptr %s
  %v = call i32 @ends(ptr byval(%trio) align 4 %s) ; <- call-mismatch
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
