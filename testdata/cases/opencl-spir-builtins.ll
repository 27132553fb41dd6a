; SPIR numbers its spaces otherwise, in the builtins' mangled names too: 2 is constant and 4 generic.
; launch: grid=1 block=4
; expect: out = [6, 8]

target triple = "spir64-unknown-unknown"

@table = addrspace(2) constant [2 x i32] [i32 7, i32 8]

declare spir_func i64 @_Z12get_local_idj(i32)
declare spir_func i32 @_Z16atomic_fetch_addPU3AS4VU7_Atomicii(ptr addrspace(4), i32)
declare spir_func <2 x i32> @_Z6vload2mPU3AS2Ki(i64, ptr addrspace(2))

define spir_kernel void @k(ptr addrspace(1) %out) {
  %id = call spir_func i64 @_Z12get_local_idj(i32 0)
  %t = trunc i64 %id to i32
  %generic = addrspacecast ptr addrspace(1) %out to ptr addrspace(4)
  %old = call spir_func i32 @_Z16atomic_fetch_addPU3AS4VU7_Atomicii(ptr addrspace(4) %generic, i32 %t)
  %pair = call spir_func <2 x i32> @_Z6vload2mPU3AS2Ki(i64 0, ptr addrspace(2) @table)
  %second = extractelement <2 x i32> %pair, i32 1
  %to = getelementptr i32, ptr addrspace(1) %out, i64 1
  store i32 %second, ptr addrspace(1) %to
  ret void
}
