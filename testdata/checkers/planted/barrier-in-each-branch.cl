// launch: global=64 local=64
// says: waits at another
kernel void k(global int *out) {
    int id = get_local_id(0);
    if (id % 2) {
        atomic_inc(out);
        barrier(CLK_GLOBAL_MEM_FENCE); // <- divergent-barrier
        atomic_or(out + 1, id);
    } else {
        out[id + 2] = id;
        barrier(CLK_GLOBAL_MEM_FENCE); // <- divergent-barrier
        atomic_max(out, id);
    }
}
