// The kernel writes through a null pointer, so the optimizer would leave it empty.
// launch: grid=1 block=4
// only: optimized
// expect: error mentioning "undefined behaviour"

kernel void k(global int *out) {
  int *nowhere = 0;
  *nowhere = 1; // <- undefined-behaviour
  out[0] = 1;
}
