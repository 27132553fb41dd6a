; 32-bit SPIR that does not depend on the width of its pointers.
; launch: grid=1 block=4
; expect: out = [0, 5, 10, 15]

target datalayout = "e-p:32:32-i64:64"
target triple = "spir-unknown-unknown"

declare spir_func i32 @_Z13get_global_idj(i32)

define spir_kernel void @k(ptr addrspace(1) %out) { ; <- foreign-target
  %kept = alloca ptr addrspace(1), align 4
  store volatile ptr addrspace(1) %out, ptr %kept, align 4
  %base = load volatile ptr addrspace(1), ptr %kept, align 4
  %t = call spir_func i32 @_Z13get_global_idj(i32 0)
  %slot = getelementptr i32, ptr addrspace(1) %base, i32 %t
  %v = mul i32 %t, 5
  store i32 %v, ptr addrspace(1) %slot, align 4
  ret void
}
