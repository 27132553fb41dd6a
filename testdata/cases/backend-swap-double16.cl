// Two values of 128 bytes change places.
// launch: grid=1 block=1
// args: 1
// expect: out = [2, 1]

kernel void k(global int *out, int other) {
  global double16 *values = (global double16 *)(out + 64);
  ((volatile global double *)values)[0] = 1;
  ((volatile global double *)values)[16] = 2;
  double16 first = values[0], second = values[other];
  values[0] = second;
  values[other] = first;
  out[0] = ((volatile global double *)values)[0];
  out[1] = ((volatile global double *)values)[16];
}
