; The comparison sees a copy.
; passes: copy-compared-params

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval([4 x i32]) %row, ptr %p) {
  ; CHECK: [[COPY:%.*]] = alloca [4 x i32]
  ; CHECK: icmp eq ptr [[COPY]], %p
  %same = icmp eq ptr %row, %p
  store i1 %same, ptr %p
  ret void
}
