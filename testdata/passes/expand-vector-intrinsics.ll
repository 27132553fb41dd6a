; The last active lane is the second.
; passes: expand-vector-intrinsics,function(instsimplify)

target triple = "nvptx64-nvidia-cuda"

define i32 @f() {
  ; CHECK: ret i32 5{{$}}
  %v = call i32 @llvm.experimental.vector.extract.last.active.v3i32(<3 x i32> <i32 4, i32 5, i32 6>, <3 x i1> <i1 1, i1 1, i1 0>, i32 9)
  ret i32 %v
}
