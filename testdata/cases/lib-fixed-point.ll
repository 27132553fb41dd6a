; A pair of 16-bit fixed-point numbers with four fraction bits is multiplied.
; launch: grid=1 block=4
; expect: out = [0, 80, 160, 240]
; stock: opt or llc: LLVM ERROR: Cannot select: v2i16,v2i16 = smul_lohi

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %h = trunc i32 %t to i16
  %x = shl i16 %h, 4
  %one = insertelement <2 x i16> poison, i16 %x, i32 0
  %both = shufflevector <2 x i16> %one, <2 x i16> poison, <2 x i32> zeroinitializer
  %p = call <2 x i16> @llvm.smul.fix.v2i16(<2 x i16> %both, <2 x i16> <i16 32, i16 48>, i32 4)
  %s = call i16 @llvm.vector.reduce.add.v2i16(<2 x i16> %p)
  %v = sext i16 %s to i32
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
