; Only a cast whose lanes straddle each other is split.
; passes: split-uneven-casts

define <6 x i16> @f(<2 x i48> %v) {
  ; CHECK-NOT: bitcast <2 x i48>
  ; CHECK: lshr i48 {{.*}}, 16
  %words = bitcast <2 x i48> %v to <3 x i32>
  ; CHECK: bitcast <3 x i32> {{.*}} to <6 x i16>
  %shorts = bitcast <3 x i32> %words to <6 x i16>
  ret <6 x i16> %shorts
}
