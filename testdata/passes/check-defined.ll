; A call to what nothing defines is refused, whatever its name holds.
; passes: check-defined
; refuses

target triple = "nvptx64-nvidia-cuda"

declare void @run_pipeline()

define ptx_kernel void @k() {
  ; CHECK: error: kernel `k` calls `run_pipeline`, which no source defines [undefined-function]
  call void @run_pipeline()
  ret void
}
