// Pipes are part of OpenCL C 2.0, and are refused by name.
// launch: grid=1 block=1
// flags: -cl-std=CL2.0
// expect: error mentioning "pipe"

kernel void k(global int *out, read_only pipe int numbers) {
  read_pipe(numbers, out); // <- unsupported
}
