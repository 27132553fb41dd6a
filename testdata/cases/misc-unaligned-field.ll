; A struct is loaded from an odd address, and one field is taken.
; launch: grid=1 block=1
; args: 1
; expect: out = [0x08070605]

target triple = "nvptx64-nvidia-cuda"

@bytes = addrspace(1) global [9 x i8] c"\00\01\02\03\04\05\06\07\08", align 4

define ptx_kernel void @k(ptr addrspace(1) %out, i32 %skew) {
  %p = getelementptr i8, ptr addrspace(1) @bytes, i32 %skew
  %whole = load { i8, i32 }, ptr addrspace(1) %p, align 1
  %field = extractvalue { i8, i32 } %whole, 1
  store i32 %field, ptr addrspace(1) %out
  ret void
}
