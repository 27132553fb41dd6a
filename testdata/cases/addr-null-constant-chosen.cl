// A constant pointer is null or the bank's first variable, chosen at run time.
// launch: grid=1 block=2
// expect: out = [-1, 5]

constant int weights[2] = {5, 6};
__attribute__((noinline)) int first_or(constant int *p, int otherwise) { return p ? *p : otherwise; }
kernel void k(global int *out) { out[get_global_id(0)] = first_or(get_global_id(0) ? weights : 0, -1); }
