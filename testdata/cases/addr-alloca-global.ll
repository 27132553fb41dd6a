; Each thread has its own alloca, though one claims global memory and one shared.
; launch: grid=1 block=4
; expect: out = [0, 2, 4, 6]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %a = alloca i32, addrspace(1) ; <- address-space
  %b = alloca i32, addrspace(3) ; <- address-space
  store volatile i32 %t, ptr addrspace(1) %a
  store volatile i32 %t, ptr addrspace(3) %b
  %x = load volatile i32, ptr addrspace(1) %a
  %y = load volatile i32, ptr addrspace(3) %b
  %v = add i32 %x, %y
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
