; A count of 98 is one of 2, so 1 becomes 4 and takes in the two top bits of -1.
; passes: expand-funnel-shifts,function(instsimplify)

target triple = "nvptx64-nvidia-cuda"

define i96 @f() {
  ; CHECK: ret i96 7{{$}}
  %v = call i96 @llvm.fshl.i96(i96 1, i96 -1, i96 98)
  ret i96 %v
}
