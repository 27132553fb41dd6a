; A constant table is read through a global pointer.
; launch: grid=1 block=4
; expect: out = [4, 3, 2, 1]

target triple = "nvptx64-nvidia-cuda"

@table = addrspace(4) externally_initialized constant [4 x i32] [i32 4, i32 3, i32 2, i32 1]

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %c = getelementptr i32, ptr addrspace(4) @table, i32 %t
  %g = addrspacecast ptr addrspace(4) %c to ptr addrspace(1) ; <- address-space
  %v = load i32, ptr addrspace(1) %g
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
