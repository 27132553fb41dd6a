; A 128-bit atomic, which sm_80 lacks.
; launch: grid=1 block=4
; arch: sm_80
; expect: error mentioning "128 bits"

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  atomicrmw xchg ptr addrspace(1) %out, i128 1 monotonic, align 16 ; <- unsupported
  ret void
}
