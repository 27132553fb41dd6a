; Two lanes of 48 bits are three of 32, also once the optimizer knows them. 586 << 48 is 0x024A0000 << 32.
; launch: grid=1 block=1
; expect: out = [1, 38404096, 0]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %wide = zext <2 x i16> <i16 1, i16 586> to <2 x i48>
  %words = bitcast <2 x i48> %wide to <3 x i32>
  store <3 x i32> %words, ptr addrspace(1) %out, align 4
  ret void
}
