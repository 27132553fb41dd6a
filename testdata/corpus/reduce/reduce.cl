// Sums an array: a tree in each group, then one atomic addition.
kernel void reduce(global const int *values, int n, local int *sums, global int *total) {
    int id = get_local_id(0), sum = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        sum += values[i];
    sums[id] = sum;
    for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < stride)
            sums[id] += sums[id + stride];
    }
    if (id == 0)
        atomic_add(total, sums[0]);
}
