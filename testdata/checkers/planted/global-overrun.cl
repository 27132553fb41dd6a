// launch: global=1088 local=64
// says: block (16, 0, 0), thread (0, 0, 0)
// says: offset 4096 of buffer `out`
kernel void k(global int *out) {
    out[get_global_id(0)] = 1; // <- out-of-bounds
}
