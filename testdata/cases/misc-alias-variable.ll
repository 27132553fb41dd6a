; An alias of an alias of the middle of an array.
; launch: grid=1 block=4
; expect: out = [20, 21, 22, 23]

target triple = "nvptx64-nvidia-cuda"

@table = addrspace(1) global [2 x i32] [i32 10, i32 20]
@second = alias i32, ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @table, i64 1)
@again = weak alias i32, ptr addrspace(1) @second

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %x = load i32, ptr addrspace(1) @again
  %v = add i32 %x, %t
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
