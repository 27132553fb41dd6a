; LLVM 3.x syntax for a call through a pointer type, a constant getelementptr and a pointer to a
; pointer.
; launch: grid=1 block=1
; expect: out = [42]

target triple = "nvptx64-nvidia-cuda"

@pair = addrspace(1) global [2 x i32] [i32 1, i32 41]
@second = addrspace(1) global i32 addrspace(1)* getelementptr inbounds ([2 x i32] addrspace(1)* @pair, i32 0, i32 1)

define i32 @next(i32 %x, ...) {
  %r = add i32 %x, 1
  ret i32 %r
}

define ptx_kernel void @k(i32 addrspace(1)* %out) {
  %p = load i32 addrspace(1)* addrspace(1)* @second
  %x = load volatile i32 addrspace(1)* %p, align 4
  %v = call i32 (i32, ...)* @next(i32 %x)
  store i32 %v, i32 addrspace(1)* %out
  ret void
}
