; Only the vector that is aligned to less than its padded size is split.
; passes: split-odd-loads

target triple = "nvptx64-nvidia-cuda"

define <3 x half> @f(ptr %p) {
  ; CHECK: load <3 x half>, ptr %p, align 8
  ; CHECK-COUNT-3: load half, {{.*}}, align 1
  %aligned = load <3 x half>, ptr %p, align 8
  %loose = load <3 x half>, ptr %p, align 1
  %sum = fadd <3 x half> %aligned, %loose
  ret <3 x half> %sum
}
