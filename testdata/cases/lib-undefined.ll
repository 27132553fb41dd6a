; A function is called but defined nowhere. The input has no meaning.
; launch: grid=1 block=4
; expect: error mentioning "lookup_rate"
; stock: ptxas: Unresolved extern function 'lookup_rate'

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @lookup_rate(i32)

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %v = call i32 @lookup_rate(i32 %t) ; <- undefined-function
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
