; 1 and -1 are shifted left together by 98, which in 96 bits is by 2.
; launch: grid=1 block=1
; args: 98
; expect: out = [7, 0, 0]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %count = zext i32 %n to i96
  %v = call i96 @llvm.fshl.i96(i96 1, i96 -1, i96 %count)
  store i96 %v, ptr addrspace(1) %out
  ret void
}
