; The caller passes an sret pointer, and the callee returns its struct packed in an i64.
; launch: grid=1 block=4
; expect: out = [8, 9, 10, 11]

target triple = "nvptx64-nvidia-cuda"

%pair = type { i32, i32 }
define i64 @make(i32 %x) noinline {
  %w = zext i32 %x to i64
  %r = or i64 %w, 34359738368
  ret i64 %r
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %s = alloca %pair
  call void @make(ptr sret(%pair) %s, i32 %t) ; <- call-mismatch
  %both = load %pair, ptr %s
  %a = extractvalue %pair %both, 0
  %b = extractvalue %pair %both, 1
  %v = add i32 %a, %b
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
