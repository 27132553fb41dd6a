; 2^24 + t is narrowed from double to float, rounding upward; 2^24 is taken off again.
; launch: grid=1 block=4
; expect: out = [0, 2, 2, 4]
; stock: opt or llc: LLVM ERROR: Cannot select: f32 = fptrunc_round

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %n = add i32 %t, 16777216
  %d = sitofp i32 %n to double
  %f = call float @llvm.fptrunc.round.f32.f64(double %d, metadata !"round.upward")
  %i = fptosi float %f to i32
  %v = sub i32 %i, 16777216
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
