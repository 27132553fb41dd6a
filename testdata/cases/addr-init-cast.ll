; An initializer casts a global address to the constant space.
; launch: grid=1 block=4
; expect: out = [7, 8, 9, 10]

target triple = "nvptx64-nvidia-cuda"

@seven = addrspace(1) global i32 7
@pointer = addrspace(1) global ptr addrspace(4) addrspacecast (ptr addrspace(1) @seven to ptr addrspace(4))

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %p = load ptr addrspace(4), ptr addrspace(1) @pointer
  %x = load i32, ptr addrspace(4) %p
  %v = add i32 %x, %t
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
