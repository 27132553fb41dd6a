; A vector whose length the processor chooses.
; launch: grid=1 block=1
; expect: error mentioning "vscale"

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  store <vscale x 4 x i32> splat (i32 1), ptr addrspace(1) %out ; <- unsupported
  ret void
}
