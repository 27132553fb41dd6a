// The first constant variable lies at offset 0 of its bank, and must still differ from null.
// launch: grid=1 block=1
// args: 1
// expect: out = [6]

constant int weights[4] = {5, 6, 7, 8};
int weigh(constant int *w, int i) { return w ? w[i] : -1; }
kernel void k(global int *out, int i) { out[0] = weigh(weights, i); }
