; The out pointer is cast straight to the shared space and written through. The input has no
; meaning.
; launch: grid=1 block=4
; expect: error mentioning "address space"
; stock: no diagnostic; st.shared goes through a register that is never set

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %s = addrspacecast ptr addrspace(1) %out to ptr addrspace(3) ; <- address-space
  store i32 1, ptr addrspace(3) %s
  ret void
}
