// OpenCL printf with a vector format; it prints "1,2,3,4 ok" and returns 0 on success.
// launch: grid=1 block=1
// prints: 1,2,3,4 ok
// expect: out = [0, 42]
// stock: ptxas: Unresolved extern function 'printf'

__kernel void k(__global int *out) {
  out[0] = printf("%v4hld %s\n", (int4)(1, 2, 3, 4), "ok");
  out[1] = 42;
}
