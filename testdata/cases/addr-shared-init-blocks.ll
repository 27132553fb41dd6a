; Each of two blocks starts from a large zeroed shared array, and counts its threads in it.
; launch: grid=2 block=4
; expect: out = [4, 4, 4, 4]

target triple = "nvptx64-nvidia-cuda"

@counts = addrspace(3) global [100 x i32] zeroinitializer

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %last = getelementptr i32, ptr addrspace(3) @counts, i32 %t ; <- initializer
  atomicrmw add ptr addrspace(3) %last, i32 4 monotonic
  %v = load i32, ptr addrspace(3) %last
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
