; A pointer gets a wide register, and a short integer is extended.
; passes: fit-asm-operands

target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %p, i16 %v) {
  ; CHECK: [[WIDE:%.*]] = zext i16 %v to i32
  ; CHECK: "st.u32 [$0], $1;", "l,r"(ptr %p, i32 [[WIDE]])
  call void asm sideeffect "st.u32 [$0], $1;", "r,r"(ptr %p, i16 %v)
  ret void
}
