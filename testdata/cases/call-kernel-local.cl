// A kernel with a local parameter is called by another, as OpenCL allows.
// launch: grid=1 block=4
// expect: out = [3, 2, 1, 0]

kernel void mirror(global int *out, local int *tile) {
  int t = get_local_id(0);
  tile[t] = t;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[t] = tile[3 - t];
}
kernel void k(global int *out) {
  local int tile[4];
  mirror(out, tile);
}
