; Lanes of 1, 2 and 4 bits are stored side by side, and are read back so.
; launch: grid=1 block=1
; args: 50462977, 327686
; expect: out = [11, 229, 86, 16777473, 50462977]
; stock: llc stores the low byte of the vector as it was

target triple = "nvptx64-nvidia-cuda"

; The bytes are 1, 1, 2 and 3, and the halves 6 and 5.
define ptx_kernel void @k(ptr %out, i32 %four, i32 %two) {
  %bytes = bitcast i32 %four to <4 x i8>
  %halves = bitcast i32 %two to <2 x i16>
  %bits = trunc <4 x i8> %bytes to <4 x i1>
  store volatile <4 x i1> %bits, ptr %out
  %second = getelementptr i32, ptr %out, i32 1
  %pairs = trunc <4 x i8> %bytes to <4 x i2>
  store volatile <4 x i2> %pairs, ptr %second
  %third = getelementptr i32, ptr %out, i32 2
  %nibbles = trunc <2 x i16> %halves to <2 x i4>
  store volatile <2 x i4> %nibbles, ptr %third
  %read = load volatile <4 x i1>, ptr %out
  %wide = zext <4 x i1> %read to <4 x i8>
  %fourth = getelementptr i32, ptr %out, i32 3
  store <4 x i8> %wide, ptr %fourth
  %again = load volatile <4 x i2>, ptr %second
  %wider = zext <4 x i2> %again to <4 x i8>
  %fifth = getelementptr i32, ptr %out, i32 4
  store <4 x i8> %wider, ptr %fifth
  ret void
}
