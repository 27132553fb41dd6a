; A restore gets one fence, however often the pass runs.
; passes: fence-stack-restores,fence-stack-restores

target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %top) {
  ; CHECK: @f(
  ; CHECK-NEXT: call void asm sideeffect "", "~{memory}"()
  ; CHECK-NEXT: call void @llvm.stackrestore
  call void @llvm.stackrestore.p0(ptr %top)
  ret void
}
