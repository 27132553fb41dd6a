; Dynamic shared memory is addressed from a null shared pointer, as Halide emits it.
; launch: grid=1 block=4 shared=16
; expect: out = [9, 6, 3, 0]

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.nvvm.barrier0()

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %mine = getelementptr i32, ptr addrspace(3) null, i32 %t
  %x = mul i32 %t, 3
  store i32 %x, ptr addrspace(3) %mine
  call void @llvm.nvvm.barrier0()
  %o = sub i32 3, %t
  %other = getelementptr i32, ptr addrspace(3) null, i32 %o
  %v = load i32, ptr addrspace(3) %other
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
