; A read of a surface stays in its place, and one of a texture need not.
; passes: order-surface-reads

target triple = "nvptx64-nvidia-cuda"

define i32 @f(i64 %object) {
  ; CHECK: call i32 asm sideeffect "suld
  %a = call i32 asm "suld.b.1d.b32.trap {$0}, [$1, {0}];", "=r,l"(i64 %object)
  ; CHECK: call i32 asm "txq
  %b = call i32 asm "txq.width.b32 $0, [$1]; // no suld", "=r,l"(i64 %object)
  ret i32 %a
}
