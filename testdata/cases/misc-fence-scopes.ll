; Other targets' names for scopes, and orderings on one side only. A run can't show them, so the PTX
; is checked.
; launch: grid=1 block=4
; arch: sm_80
; ptx has: fence.sc.cta
; ptx has: .gpu;
; ptx has: atom.global.add
; ptx has: atom.global.add
; ptx has: .cta;
; ptx has: fence.sc.gpu
; ptx lacks: .sys
; expect: out = [8]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  fence syncscope("workgroup") seq_cst
  atomicrmw add ptr addrspace(1) %out, i32 1 syncscope("agent") release
  atomicrmw add ptr addrspace(1) %out, i32 1 syncscope("singlethread") acquire
  fence syncscope("cluster") seq_cst
  ret void
}
