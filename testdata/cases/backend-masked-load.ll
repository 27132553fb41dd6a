; The second lane is not loaded, so it is the 9 that was given for it.
; launch: grid=1 block=1
; args: 4
; expect: out = [5, 9]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out, i32 %step) {
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %step
  store volatile <2 x i32> <i32 5, i32 6>, ptr addrspace(1) %p
  %v = call <2 x i32> @llvm.masked.load.v2i32.p1(ptr addrspace(1) align 8 %p, <2 x i1> <i1 true, i1 false>, <2 x i32> <i32 8, i32 9>)
  store <2 x i32> %v, ptr addrspace(1) %out
  ret void
}
