; SPIR's constant (2) and generic (4) spaces, with builtins whose mangled names hold those numbers.
; launch: grid=1 block=4
; expect: out = [21, 41, 61, 81]

target triple = "spir64-unknown-unknown"

@table = addrspace(2) constant [8 x i32] [i32 0, i32 20, i32 0, i32 40, i32 0, i32 60, i32 0, i32 80]
declare spir_func i64 @_Z13get_global_idj(i32)
declare spir_func <2 x i32> @_Z6vload2mPKU3AS2i(i64, ptr addrspace(2))
declare spir_func i32 @_Z10atomic_incPVU3AS1i(ptr addrspace(1))

define spir_kernel void @k(ptr addrspace(1) %out) {
  %t = call spir_func i64 @_Z13get_global_idj(i32 0)
  %pair = call spir_func <2 x i32> @_Z6vload2mPKU3AS2i(i64 %t, ptr addrspace(2) @table)
  %v = extractelement <2 x i32> %pair, i32 1
  %slot = getelementptr i32, ptr addrspace(1) %out, i64 %t
  %generic = addrspacecast ptr addrspace(1) %slot to ptr addrspace(4)
  store i32 %v, ptr addrspace(4) %generic
  %old = call spir_func i32 @_Z10atomic_incPVU3AS1i(ptr addrspace(1) %slot)
  ret void
}
