; A read-only, unaliased parameter is read by an atomic load.
; launch: grid=1 block=4
; args: "out"
; expect: out = [1, 1, 1, 1]

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

define ptx_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) noalias readonly %flags) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %j = add i32 %t, 64
  %p = getelementptr i32, ptr addrspace(1) %flags, i32 %j
  %e = load atomic i32, ptr addrspace(1) %p acquire, align 4
  %v = add i32 %e, 1
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
