; launch: grid=1 block=1
; arch: sm_120
; expect: out = [0x04030201, 0x00070605]
; stock: llc: Cannot select: v2i32 = scalar_to_vector

target triple = "nvptx64-nvidia-cuda"

@bytes = addrspace(1) global [8 x i8] c"\00\01\02\03\04\05\06\07", align 1

define ptx_kernel void @k(ptr %out) {
  %loaded = load <7 x i8>, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @bytes, i32 1), align 1
  %v = freeze <7 x i8> %loaded
  store <7 x i8> %v, ptr %out, align 8
  ret void
}
