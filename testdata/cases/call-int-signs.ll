; A narrow argument keeps its sign, unless it is marked zeroext or is a truth value: (t - 2) + 200 +
; 1.
; launch: grid=1 block=4
; expect: out = [199, 200, 201, 202]

target triple = "nvptx64-nvidia-cuda"

define i64 @sum(i64 %a, i64 %b, i64 %c) noinline {
  %ab = add i64 %a, %b
  %all = add i64 %ab, %c
  %high = ashr i64 %all, 32
  %r = xor i64 %all, %high
  ret i64 %r
}

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %n = sub i32 %t, 2
  %v = call i32 @sum(i32 %n, i8 zeroext 200, i1 true) ; <- call-mismatch
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
