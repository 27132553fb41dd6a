; A value is read from a dynamic alloca, which is freed, and only one arm of a later branch uses the value.
; launch: grid=1 block=2
; args: 0
; expect: out = [0, 7]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out, i32 %zero) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %top = call ptr @llvm.stacksave.p0()
  %count = add i32 %t, 1
  %row = alloca i32, i32 %count
  store i32 7, ptr %row
  %first = getelementptr i32, ptr %row, i32 %zero
  %v = load i32, ptr %first
  call void @llvm.stackrestore.p0(ptr %top)
  %skips = icmp eq i32 %t, 0
  br i1 %skips, label %done, label %write
write:
  store i32 %v, ptr addrspace(1) %slot
  br label %done
done:
  ret void
}
