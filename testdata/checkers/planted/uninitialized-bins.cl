// launch: global=32 local=32
// says: shared variable `bins`
kernel void k(global int *out) {
    local int bins[4];
    out[get_local_id(0)] = atomic_inc(&bins[get_local_id(0) % 4]); // <- uninitialized
}
