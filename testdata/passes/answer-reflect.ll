; libdevice's question gets the unit's answer.
; passes: answer-reflect

target triple = "nvptx64-nvidia-cuda"

@question = constant [17 x i8] c"__CUDA_PREC_SQRT\00"
declare i32 @__nvvm_reflect(ptr)

define i32 @f() {
  ; CHECK: ret i32 1
  %v = call i32 @__nvvm_reflect(ptr @question)
  ret i32 %v
}
