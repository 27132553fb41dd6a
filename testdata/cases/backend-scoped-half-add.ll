; A half is added atomically within a block.
; launch: grid=1 block=4
; expect: out = [1, 2, 3, 4]

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %h = uitofp i32 %t to half
  store half %h, ptr addrspace(1) %slot
  %g = addrspacecast ptr addrspace(1) %slot to ptr
  %o = call half @llvm.nvvm.atomic.add.gen.f.cta.f16.p0(ptr %g, half 1.0)
  %n = load half, ptr addrspace(1) %slot
  %v = fptosi half %n to i32
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
