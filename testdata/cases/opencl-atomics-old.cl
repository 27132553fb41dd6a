// The atomics of 1.2 order nothing, so they get no fence. They work on 64 bits too.
// launch: grid=2 block=4
// expect: out = [0, 8, 0, -7, 8, -8, 4, -1]
// ptx has: atom.
// ptx lacks: fence
// ptx lacks: membar

kernel void k(global int *out) {
  local int count;
  int t = get_global_id(0);
  count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atom_add((global ulong *)out, 1ul << 32);
  atom_min((global long *)out + 1, -t * (1l << 32));
  atomic_inc(&out[4]);
  atomic_dec(&out[5]);
  atomic_inc(&count);
  atomic_max((global uint *)&out[7], (uint)-t);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_cmpxchg(&out[6], 0, count);
}
