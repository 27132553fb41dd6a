; Two structs of a 7-bit integer and a flag are passed by value, and the second comes back: 20 and true.
; launch: grid=1 block=1
; args: 1
; expect: out = [21]

target triple = "nvptx64-nvidia-cuda"

define internal { i7, i1 } @choose({ i7, i1 } %a, i32 %swaps, { i7, i1 } %b) noinline optnone {
  %done = icmp eq i32 %swaps, 0
  br i1 %done, label %end, label %more
more:
  %less = sub i32 %swaps, 1
  %r = call { i7, i1 } @choose({ i7, i1 } %b, i32 %less, { i7, i1 } %a)
  ret { i7, i1 } %r
end:
  ret { i7, i1 } %a
}

define ptx_kernel void @k(ptr addrspace(1) %out, i32 %swaps) {
  %pair = call { i7, i1 } @choose({ i7, i1 } zeroinitializer, i32 %swaps, { i7, i1 } { i7 20, i1 true })
  %number = extractvalue { i7, i1 } %pair, 0
  %flag = extractvalue { i7, i1 } %pair, 1
  %a = zext i7 %number to i32
  %b = zext i1 %flag to i32
  %v = add i32 %a, %b
  store i32 %v, ptr addrspace(1) %out
  ret void
}
