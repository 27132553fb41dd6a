// Signed overflow is undefined, so the optimizer may take the test to be false.
kernel void wraps(global int *x) {
  int value = x[0];
  x[0] = value + 1 < value;
}
