; A function that is not inlined chooses between two vectors, and between fields of two structs.
; launch: grid=1 block=2
; expect: out = [67305985, 20, 134678021, 40]

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

define internal <4 x i8> @vector(<4 x i8> noundef %a, i1 %first, <4 x i8> noundef %b) noinline {
  %chosen = select i1 %first, <4 x i8> %a, <4 x i8> %b
  ret <4 x i8> %chosen
}

define internal i32 @field(i1 %first, { i32, i32 } %a, { i32, i32 } %b) noinline {
  %x = extractvalue { i32, i32 } %a, 1
  %y = extractvalue { i32, i32 } %b, 1
  %chosen = select i1 %first, i32 %x, i32 %y
  ret i32 %chosen
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %t, 0
  %a = insertelement <4 x i8> <i8 0, i8 2, i8 3, i8 4>, i8 1, i32 %t
  %b = insertelement <4 x i8> <i8 5, i8 0, i8 7, i8 8>, i8 6, i32 %t
  %bytes = call <4 x i8> @vector(<4 x i8> %a, i1 %first, <4 x i8> %b)
  %slot = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %t
  store <4 x i8> %bytes, ptr addrspace(1) %slot
  %twenty = add i32 %t, 20
  %forty = add i32 %t, 39
  %c = insertvalue { i32, i32 } zeroinitializer, i32 %twenty, 1
  %d = insertvalue { i32, i32 } zeroinitializer, i32 %forty, 1
  %number = call i32 @field(i1 %first, { i32, i32 } %c, { i32, i32 } %d)
  %next = getelementptr i32, ptr addrspace(1) %slot, i32 1
  store i32 %number, ptr addrspace(1) %next
  ret void
}
