; The module's bytes are in the other order.
; launch: grid=1 block=1
; expect: error mentioning "big-endian"

target datalayout = "E-i64:64"
target triple = "powerpc64-unknown-linux-gnu"

define ptx_kernel void @k(ptr %out) { ; <- foreign-target
  store i8 1, ptr %out
  ret void
}
