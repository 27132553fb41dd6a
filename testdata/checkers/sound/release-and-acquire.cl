// launch: global=2 local=1
// flags: -cl-std=CL3.0
// expect: out = [1, 7, 8]
kernel void k(global int *out) {
    global atomic_int *flag = (global atomic_int *)out;
    if (get_group_id(0) == 0) {
        out[1] = 7;
        atomic_store_explicit(flag, 1, memory_order_release, memory_scope_device);
    } else {
        while (!atomic_load_explicit(flag, memory_order_acquire, memory_scope_device)) {}
        out[2] = out[1] + 1;
    }
}
