; An intrinsic that sm_75 has no instruction for.
; launch: grid=1 block=4
; arch: sm_75
; expect: error mentioning "sm_75"

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.redux.sync.add(i32, i32)

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %v = call i32 @llvm.nvvm.redux.sync.add(i32 %t, i32 15) ; <- needs-newer-gpu
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
