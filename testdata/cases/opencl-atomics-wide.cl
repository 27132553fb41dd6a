// The 64-bit atomics by the names of the 32-bit ones, beside those. A literal `int` must not choose 32 bits.
// launch: grid=1 block=1
// expect: out = [7, 1, 0, 1, -1, -1, -1, -1, 6, 3, 2, 1069547520]

kernel void k(global int *out) {
  global ulong *wide = (global ulong *)out;
  local long shared;
  atomic_cmpxchg(wide, 0ul, 0x100000007ul);
  wide[1] = 0xffffffff;
  atomic_add(wide + 1, 1);
  atomic_max(wide + 2, ~0ul);
  shared = 0;
  atomic_dec(&shared);
  atomic_min(&shared, 3);
  atomic_xchg(wide + 3, shared);
  atomic_or(wide + 4, 0x700000007ul);
  atomic_and(wide + 4, 0x300000007ul);
  atomic_xor(wide + 4, 3);
  atomic_inc(wide + 4);
  atomic_sub(wide + 4, -1);
  atomic_add(out + 10, 2);
  atomic_xchg((global float *)out + 11, 1.5f);
}
