; The addition keeps its scope.
; passes: lower-half-atomics

target triple = "nvptx64-nvidia-cuda"

define half @f(ptr %p, half %x) {
  ; CHECK: atomicrmw fadd ptr %p, half %x syncscope("block") monotonic
  %v = call half @llvm.nvvm.atomic.add.gen.f.cta.f16.p0(ptr %p, half %x)
  ret half %v
}
