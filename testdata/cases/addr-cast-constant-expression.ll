; A constant expression casts a shared variable to the global space. The input has no meaning.
; launch: grid=1 block=4
; expect: error mentioning "tile"

target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [4 x i32] undef

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %v = load i32, ptr addrspace(1) addrspacecast (ptr addrspace(3) @tile to ptr addrspace(1)) ; <- address-space
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
