; A buffer is passed for a constant pointer.
; launch: grid=1 block=4
; expect: out = [7, 8, 9, 10]

target triple = "nvptx64-nvidia-cuda"

define i32 @get(ptr addrspace(4) %p) noinline {
  %x = load i32, ptr addrspace(4) %p
  ret i32 %x
}
@seven = addrspace(1) global i32 7

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %x = call i32 @get(ptr addrspace(1) @seven) ; <- call-mismatch, address-space
  %v = add i32 %x, %t
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
