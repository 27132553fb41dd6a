; What was inlined from a system header gets the line of the user's call.
; passes: blame-callers

target triple = "nvptx64-nvidia-cuda"

define void @f() !dbg !3 {
  ; CHECK: ret void, !dbg [[PLACE:![0-9]+]]
  ; CHECK: [[PLACE]] = !DILocation(line: 4,
  ret void, !dbg !DILocation(line: 900, scope: !5, inlinedAt: !DILocation(line: 4, scope: !3))
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: LineTablesOnly)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "k.cu", directory: "")
!3 = distinct !DISubprogram(name: "f", file: !2, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition)
!4 = !DIFile(filename: "<system>/math.h", directory: "")
!5 = distinct !DISubprogram(name: "inlined", file: !4, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition)
