; An array parameter is written through a frozen pointer.
; launch: grid=1 block=4
; args: [10, 20, 30, 40]
; expect: out = [10, 7, 30, 40]

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@inputs = addrspace(1) global [4 x i32] [i32 1, i32 1, i32 1, i32 1]

define ptx_kernel void @k(ptr addrspace(1) %out, ptr byval([4 x i32]) align 4 %s) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %in = getelementptr i32, ptr addrspace(1) @inputs, i32 %t
  %x = load volatile i32, ptr addrspace(1) %in
  %i = load volatile i32, ptr addrspace(1) %in
  %w = getelementptr inbounds i32, ptr %s, i32 %i
  %f = freeze ptr %w
  store i32 7, ptr %f
  %p = getelementptr i32, ptr %s, i32 %t
  %v = load i32, ptr %p
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
