; Variables of 24 bits, of one bit, of half, and a vector of 4-bit lanes: -7 + 1 + 1.5 * 2 + 5.
; launch: grid=1 block=4
; expect: out = [2, 2, 2, 2]

target triple = "nvptx64-nvidia-cuda"

@small = addrspace(1) global i24 -7
@flag = addrspace(1) global i1 true
@scale = addrspace(1) global half 1.5
@lanes = addrspace(1) global <2 x i4> <i4 1, i4 5>

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %small = load i24, ptr addrspace(1) @small
  %a = sext i24 %small to i32
  %flag = load i1, ptr addrspace(1) @flag
  %b = zext i1 %flag to i32
  %scale = load half, ptr addrspace(1) @scale
  %twice = fadd half %scale, %scale
  %c = fptosi half %twice to i32
  %lanes = load <2 x i4>, ptr addrspace(1) @lanes
  %lane = extractelement <2 x i4> %lanes, i32 1
  %d = zext i4 %lane to i32
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %v = add i32 %ab, %cd
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
