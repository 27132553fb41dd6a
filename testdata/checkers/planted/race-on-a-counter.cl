// launch: global=64 local=32
// says: buffer `out`
kernel void k(global int *out) {
    out[0] += 1; // <- race
}
