; The kernel of CUB's header goes, and the user's stays.
; passes: drop-cub-kernel

target triple = "nvptx64-nvidia-cuda"

; CHECK-NOT: detail
define ptx_kernel void @_ZN3cub6detail11EmptyKernelIvEEvv() !dbg !5 { ret void }
; CHECK: define ptx_kernel void @_ZN3cub4mine11EmptyKernelIvEEvv
define ptx_kernel void @_ZN3cub4mine11EmptyKernelIvEEvv() !dbg !6 { ret void }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !2, emissionKind: LineTablesOnly)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "k.cu", directory: ".")
!3 = !DIFile(filename: "cccl/cub/util_device.cuh", directory: ".")
!4 = !DISubroutineType(types: !{})
!5 = distinct !DISubprogram(name: "theirs", file: !3, line: 1, type: !4, unit: !0, spFlags: DISPFlagDefinition)
!6 = distinct !DISubprogram(name: "users", file: !2, line: 1, type: !4, unit: !0, spFlags: DISPFlagDefinition)
