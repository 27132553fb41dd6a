; Threads exchange values through a shared alloca and a barrier.
; launch: grid=1 block=4
; expect: out = [3, 2, 1, 0]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %a = alloca [4 x i32], addrspace(3) ; <- address-space
  %mine = getelementptr i32, ptr addrspace(3) %a, i32 %t
  store i32 %t, ptr addrspace(3) %mine
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %o = sub i32 3, %t
  %theirs = getelementptr i32, ptr addrspace(3) %a, i32 %o
  %v = load i32, ptr addrspace(3) %theirs
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
