; strcmp and strchr: the sign of a comparison with "nana", and where the next "a" is.
; launch: grid=1 block=4
; expect: out = [-9, -10, 1, -10]

target triple = "nvptx64-nvidia-cuda"

@word = addrspace(1) global [7 x i8] c"banana\00"
@tail = addrspace(1) global [5 x i8] c"nana\00"
declare i32 @strcmp(ptr, ptr)
declare ptr @strchr(ptr, i32)

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %text = getelementptr i8, ptr addrspacecast (ptr addrspace(1) @word to ptr), i32 %t
  %order = call i32 @strcmp(ptr %text, ptr addrspacecast (ptr addrspace(1) @tail to ptr))
  %sign = call i32 @llvm.scmp.i32.i32(i32 %order, i32 0)
  %found = call ptr @strchr(ptr %text, i32 97)
  %from = ptrtoint ptr %text to i32
  %to = ptrtoint ptr %found to i32
  %distance = sub i32 %to, %from
  %tens = mul i32 %sign, 10
  %v = add i32 %tens, %distance
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
