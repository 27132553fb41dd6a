; A saturating conversion to 96 bits, of 1e30, -1e30, NaN and -2^70; the top 32 bits are kept.
; launch: grid=1 block=4
; expect: out = [2147483647, -2147483648, 0, -64]

target triple = "nvptx64-nvidia-cuda"

@inputs = addrspace(1) global [4 x double] [double 1.0e30, double -1.0e30, double 0x7FF8000000000000, double 0xC450000000000000]

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %p = getelementptr double, ptr addrspace(1) @inputs, i32 %t
  %x = load double, ptr addrspace(1) %p
  %n = call i96 @llvm.fptosi.sat.i96.f64(double %x)
  %top = lshr i96 %n, 64
  %v = trunc i96 %top to i32
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
