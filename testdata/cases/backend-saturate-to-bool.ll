; -1.5, -0.5, 0.5 and 1.5 are converted to one bit with saturation: signed in the tens, unsigned in the ones.
; launch: grid=1 block=4
; expect: out = [-10, 0, 0, 1]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %f = uitofp i32 %t to float
  %x = fsub float %f, 1.5
  %signed = call i1 @llvm.fptosi.sat.i1.f32(float %x)
  %unsigned = call i1 @llvm.fptoui.sat.i1.f32(float %x)
  %tens = select i1 %signed, i32 -10, i32 0
  %ones = zext i1 %unsigned to i32
  %v = add i32 %tens, %ones
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
