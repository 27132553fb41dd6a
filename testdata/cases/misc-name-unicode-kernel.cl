// A kernel and a helper have non-ASCII names.
// launch: grid=1 block=4
// kernel: größe
// expect: out = [0, 2, 4, 6]

__attribute__((noinline)) int удвоить(int x) { return 2 * x; }
kernel void größe(global int *out) { out[get_global_id(0)] = удвоить(get_global_id(0)); }
