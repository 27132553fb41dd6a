; libm names that libdevice lacks: the sign of gamma(-t - 0.5), times 2^3, times exp(0).
; launch: grid=1 block=4
; expect: out = [-8, 8, -8, 8]

target triple = "nvptx64-nvidia-cuda"

declare double @lgamma_r(double, ptr)
declare double @scalbln(double, i64)
declare double @__exp_finite(double)

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %f = uitofp i32 %t to double
  %x = fsub double -0.5, %f
  %slot.sign = alloca i32
  call double @lgamma_r(double %x, ptr %slot.sign)
  %sign = load i32, ptr %slot.sign
  %one = call double @__exp_finite(double 0.0)
  %eight = call double @scalbln(double %one, i64 3)
  %n = fptosi double %eight to i32
  %v = mul i32 %sign, %n
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
