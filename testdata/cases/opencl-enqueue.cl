// Device-side enqueue is part of OpenCL C 2.0, and is refused by name.
// launch: grid=1 block=1
// flags: -cl-std=CL2.0
// expect: error mentioning "enqueue"

kernel void k(global int *out) {
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(4), ^{ out[0] = 1; }); // <- unsupported
}
