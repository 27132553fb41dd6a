; Kernel parameters of 1, 24 and 48 bits, and a vector of 4-bit lanes: -5 + 2^40 / 2^38 - 3 + t.
; launch: grid=1 block=4
; args: true, -5, 1099511627776, [1, -3]
; expect: out = [-4, -3, -2, -1]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out, i1 %flag, i24 %small, i48 %large, <2 x i4> %lanes) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %a = sext i24 %small to i32
  %high = lshr i48 %large, 38
  %b = trunc i48 %high to i32
  %lane = extractelement <2 x i4> %lanes, i32 1
  %c = sext i4 %lane to i32
  %d = select i1 %flag, i32 %t, i32 0
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %v = add i32 %ab, %cd
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
