; A helper reaches a thread_local array through llvm.threadlocal.address.
; launch: grid=1 block=4
; expect: out = [2, 4, 6, 8]

target triple = "nvptx64-nvidia-cuda"

@pair = thread_local global [2 x i32] [i32 1, i32 2]
define i32 @add(i32 %n) noinline {
  %base = call ptr @llvm.threadlocal.address.p0(ptr @pair)
  %p = getelementptr i32, ptr %base, i32 1
  %x = load i32, ptr %p
  %y = add i32 %x, %n
  store i32 %y, ptr %p
  ret i32 %y
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = call i32 @add(i32 %t)
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %v = call i32 @add(i32 %t)
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
