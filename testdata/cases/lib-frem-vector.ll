; An exact frem on doubles in a vector, with the sign of the dividend: -(2^(100 + t)) mod 7.
; launch: grid=1 block=4
; expect: out = [-2, -4, -1, -2]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %e = add i32 %t, 100
  %x = call double @llvm.ldexp.f64.i32(double -1.0, i32 %e)
  %xs = insertelement <2 x double> zeroinitializer, double %x, i32 1
  %rs = frem <2 x double> %xs, <double 1.0, double 7.0>
  %r = extractelement <2 x double> %rs, i32 1
  %v = fptosi double %r to i32
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
