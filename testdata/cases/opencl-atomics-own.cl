// A program's own function or variable may have the name of an atomic.
// launch: grid=1 block=1
// expect: out = [10, 0, 3]

long atomic_add(volatile global long *p, long value) { return *p += 2 * value; }

kernel void k(global int *out) {
  int atomic_inc = 3;
  atomic_add((global long *)out, 5);
  out[2] = atomic_inc;
}
