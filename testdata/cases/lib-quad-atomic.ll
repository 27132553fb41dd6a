; The device library's arithmetic can't be part of an atomic operation.
; launch: grid=1 block=1
; expect: error mentioning "fp128"

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  atomicrmw fadd ptr addrspace(1) %out, fp128 0xL00000000000000003FFF000000000000 monotonic ; <- unsupported
  ret void
}
