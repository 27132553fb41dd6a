; Each newer spelling of a float, stored as it is. The string and the name only look like such spellings.
; launch: grid=1 block=1
; expect: out = [0x3DCCCCCD, 0xFF800000, 0x7FC00000, 0x7FC00005, 0xFF800001, 0x41400000]
; expect: out = [0x3F802E66, 0x7C003C00, 0, 0x3FF00000, 0, 0, 0, 0x3FFF8000, 0x2E302066]

target triple = "nvptx64-nvidia-cuda"

@"float 0.1" = addrspace(1) global <{ [6 x float], half, bfloat, <2 x half>, double, fp128, [4 x i8] }> <{
  [6 x float] [float 0.1, float -inf, float +qnan, float +nan(0x5), float -snan(0x1), float 0x1.8p+3],
  half 1.000000e-01, bfloat f0x3F80, <2 x half> <half f0x3C00, half +inf>,
  double f0x3FF0000000000000, fp128 1.5, [4 x i8] c"f 0." }>

define ptx_kernel void @k(ptr addrspace(1) %out) #0 {
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %out, ptr addrspace(1) @"float 0.1", i64 60, i1 false)
  ret void
}

attributes #0 = { denormal_fpenv(float: preservesign) }
