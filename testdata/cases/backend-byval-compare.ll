; The address of an element of an array parameter is compared with another pointer.
; launch: grid=1 block=4
; args: [10, 20, 30, 40]
; expect: out = [10, 20, 30, 40]

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@inputs = addrspace(1) global [4 x ptr] [ptr null, ptr null, ptr null, ptr null]

define ptx_kernel void @k(ptr addrspace(1) %out, ptr byval([4 x i32]) align 4 %s) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %in = getelementptr ptr, ptr addrspace(1) @inputs, i32 %t
  %x = load volatile ptr, ptr addrspace(1) %in
  %p = getelementptr i32, ptr %s, i32 %t
  %e = load i32, ptr %p
  %same = icmp eq ptr %p, %x
  %v = select i1 %same, i32 0, i32 %e
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
