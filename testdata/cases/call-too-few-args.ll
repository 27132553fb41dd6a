; The call supplies one argument; the callee reads two. The input has no meaning.
; launch: grid=1 block=4
; expect: error mentioning "weigh"
; stock: no diagnostic; opt -O2 passes 0 for the missing argument

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
define i32 @weigh(i32 %a, i32 %b) noinline {
  %r = mul i32 %a, %b
  ret i32 %r
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %v = call i32 @weigh(i32 %t) ; <- call-mismatch
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
