; A function is clang's by the file that defines it, not by its name.
; passes: relax-cuda-atomics

target triple = "nvptx64-nvidia-cuda"

define void @__uAtomicMax(ptr %p) !dbg !5 {
  ; CHECK-LABEL: @__uAtomicMax(
  ; CHECK-NEXT: atomicrmw umax ptr %p, i32 1 syncscope("device") monotonic
  atomicrmw umax ptr %p, i32 1 seq_cst
  ; CHECK-NEXT: atomicrmw umax ptr %p, i32 2 syncscope("block") monotonic
  call i32 @llvm.nvvm.atomic.max.gen.i.cta.i32.p0(ptr %p, i32 2)
  ret void
}

define void @__iAtomicAdd(ptr %p) !dbg !6 {
  ; CHECK-LABEL: @__iAtomicAdd(
  ; CHECK-NEXT: atomicrmw add ptr %p, i32 1 seq_cst
  atomicrmw add ptr %p, i32 1 seq_cst
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !2, emissionKind: LineTablesOnly)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "k.cu", directory: ".")
!3 = !DIFile(filename: "<system>/__clang_cuda_device_functions.h", directory: ".")
!4 = !DISubroutineType(types: !{})
!5 = distinct !DISubprogram(name: "theirs", file: !3, line: 1, type: !4, unit: !0, spFlags: DISPFlagDefinition)
!6 = distinct !DISubprogram(name: "users", file: !2, line: 1, type: !4, unit: !0, spFlags: DISPFlagDefinition)
