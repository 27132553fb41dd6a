; Line tables go, and so does the place of an asm statement.
; passes: forget-lines

target triple = "nvptx64-nvidia-cuda"

define void @f() !dbg !3 {
  ; CHECK: call void asm sideeffect "", ""(){{$}}
  call void asm sideeffect "", ""(), !srcloc !{i64 77}, !dbg !DILocation(line: 4, scope: !3)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: LineTablesOnly)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "k.cu", directory: "")
!3 = distinct !DISubprogram(name: "f", file: !2, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition)
