; The callee returns a struct through an sret pointer; the caller expects it as a return value.
; LLVM or PTX does not define this; the expected values are the evident intent.
; launch: grid=1 block=4
; expect: out = [20, 22, 24, 26]
; stock: indirect call with the wrong prototype, so the callee has no valid result pointer; ptxas accepts it

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
%pair = type { i32, i32 }
define void @make(ptr sret(%pair) %res, i32 %x) noinline {
  store i32 %x, ptr %res
  %pb = getelementptr %pair, ptr %res, i32 0, i32 1
  %y = add i32 %x, 20
  store i32 %y, ptr %pb
  ret void
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %s = call %pair @make(i32 %t) ; <- call-mismatch
  %a = extractvalue %pair %s, 0
  %b = extractvalue %pair %s, 1
  %v = add i32 %a, %b
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
