// An atomic names the memory that its pointer is in.
// launch: grid=1 block=4
// expect: out = [16]
// ptx has: atom.shared
// ptx has: atom.global

kernel void k(global int *out) {
  local int count;
  count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_inc(&count);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(out, count);
}
