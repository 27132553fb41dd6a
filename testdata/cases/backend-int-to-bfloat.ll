; Integers just past a tie are converted to bfloat. Wrong only below sm_90.
; launch: grid=1 block=4
; arch: sm_80
; expect: out = [19457, 19457, 19456, 19457]

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@inputs = addrspace(1) global [4 x i32] [i32 33685505, i32 33685506, i32 33685504, i32 33947647]

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %in = getelementptr i32, ptr addrspace(1) @inputs, i32 %t
  %x = load volatile i32, ptr addrspace(1) %in
  %b = sitofp i32 %x to bfloat
  %h = bitcast bfloat %b to i16
  %v = zext i16 %h to i32
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
