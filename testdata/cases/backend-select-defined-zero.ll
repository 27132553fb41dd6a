; -0 is not less than +0, also where it is known to be no poison.
; launch: grid=1 block=1
; args: -0.0
; expect: out = [0]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out, float noundef %x) {
  %less = fcmp olt float %x, 0.0
  %least = select i1 %less, float %x, float 0.0
  store float %least, ptr addrspace(1) %out
  ret void
}
