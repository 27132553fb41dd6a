; A variadic function is called as if its parameters were fixed.
; launch: grid=1 block=4
; expect: out = [30, 31, 32, 33]

target triple = "nvptx64-nvidia-cuda"

define i32 @first_two(i32 %a, ...) noinline {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %b = va_arg ptr %list, i32
  call void @llvm.va_end.p0(ptr %list)
  %r = add i32 %a, %b
  ret i32 %r
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %v = call i32 @first_two(i32 30, i32 %t) ; <- call-mismatch
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
