; A shared-memory pointer is passed, uncast, to a parameter declared as a generic pointer. LLVM or
; PTX does not define this; the expected values are the evident intent.
; launch: grid=1 block=4
; expect: out = [31, 32, 33, 34]
; stock: the shared offset is passed with no cvta and read with a generic ld; ptxas accepts it

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@cells = internal addrspace(3) global [4 x i32] undef, align 4
define i32 @peek(ptr %p) noinline {
  %x = load i32, ptr %p
  %r = add i32 %x, 1
  ret i32 %r
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %c = getelementptr [4 x i32], ptr addrspace(3) @cells, i32 0, i32 %t
  %n = add i32 %t, 30
  store i32 %n, ptr addrspace(3) %c
  %v = call i32 @peek(ptr addrspace(3) %c) ; <- call-mismatch
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
