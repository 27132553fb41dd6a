; The callee takes a copy and overwrites it; one call passes a plain pointer, and one a value: 3t +
; 5t + t.
; launch: grid=1 block=4
; expect: out = [0, 9, 18, 27]

target triple = "nvptx64-nvidia-cuda"

%pair = type { i32, i32 }
define i32 @spend(ptr byval(%pair) %p) noinline {
  %a = load i32, ptr %p
  %q = getelementptr %pair, ptr %p, i32 0, i32 1
  %b = load i32, ptr %q
  store volatile i32 99, ptr %p
  %r = mul i32 %a, %b
  ret i32 %r
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %s = alloca %pair
  %three = insertvalue %pair { i32 0, i32 3 }, i32 %t, 0
  %five = insertvalue %pair %three, i32 5, 1
  store %pair %three, ptr %s
  %a = call i32 @spend(ptr %s) ; <- call-mismatch
  %b = call i32 @spend(%pair %five) ; <- call-mismatch
  %kept = load i32, ptr %s
  %ab = add i32 %a, %b
  %v = add i32 %ab, %kept
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
