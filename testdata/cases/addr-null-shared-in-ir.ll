; IR spells a null shared pointer as 0, which before sm_90 is also the first variable's address.
; launch: grid=1 block=2
; arch: sm_80
; expect: out = [1, 0]

target triple = "nvptx64-nvidia-cuda"

@first = internal addrspace(3) global i32 undef

define internal i32 @is_null(ptr addrspace(3) %p) noinline optnone {
  %same = icmp eq ptr addrspace(3) %p, null
  %v = zext i1 %same to i32
  ret i32 %v
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %use = icmp ne i32 %t, 0
  %p = select i1 %use, ptr addrspace(3) @first, ptr addrspace(3) null
  %v = call i32 @is_null(ptr addrspace(3) %p)
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
