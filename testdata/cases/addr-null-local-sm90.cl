// A local pointer is null or the block's first variable, and is tested as it is and as a generic pointer.
// launch: grid=1 block=2
// arch: sm_90
// flags: -cl-std=CL2.0
// expect: out = [-1, -1, 5, 5]

__attribute__((noinline)) int local_value(local int *p) { return p ? *p : -1; }
__attribute__((noinline)) int generic_value(int *p) { return p ? *p : -1; }
__attribute__((noinline)) int widened(local int *p) { return generic_value(p); }

kernel void k(global int *out) {
  local int first[2];
  int t = get_local_id(0);
  first[t] = 5;
  barrier(CLK_LOCAL_MEM_FENCE);
  local int *p = t ? first : 0;
  out[2 * t] = local_value(p);
  out[2 * t + 1] = widened(p);
}
