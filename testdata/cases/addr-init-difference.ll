; Initializers hold the difference of two addresses, and an address with a negative offset.
; launch: grid=1 block=4
; expect: out = [20, 21, 22, 23]

target triple = "nvptx64-nvidia-cuda"

@a = addrspace(1) global [2 x i32] [i32 1, i32 2]
@b = addrspace(1) global i32 18
@gap = addrspace(1) global i64 sub (i64 ptrtoint (ptr addrspace(1) @b to i64), i64 ptrtoint (ptr addrspace(1) @a to i64))
@before = addrspace(1) global ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @a, i64 -4)

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %gap = load i64, ptr addrspace(1) @gap
  %start = ptrtoint ptr addrspace(1) @a to i64
  %sum = add i64 %start, %gap
  %pb = inttoptr i64 %sum to ptr addrspace(1)
  %x = load i32, ptr addrspace(1) %pb
  %base = load ptr addrspace(1), ptr addrspace(1) @before
  %second = getelementptr i32, ptr addrspace(1) %base, i32 2
  %y = load i32, ptr addrspace(1) %second
  %xy = add i32 %x, %y
  %v = add i32 %xy, %t
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
