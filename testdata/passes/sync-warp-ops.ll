; A vote takes the active lanes as its mask.
; passes: sync-warp-ops

target triple = "nvptx64-nvidia-cuda"

define i32 @f(i1 %p) {
  ; CHECK: activemask.b32 {{.*}} vote.sync.ballot.b32
  %v = call i32 asm sideeffect "vote.ballot.b32 $0, $1;", "=r,b"(i1 %p)
  ret i32 %v
}
