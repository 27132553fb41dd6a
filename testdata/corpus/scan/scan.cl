// Blelloch's exclusive prefix sum of each row. A row has two elements a work-item.
kernel void scan(global const uint *in, global uint *out, local uint *tree) {
    int id = get_local_id(0), n = 2 * get_local_size(0), base = get_group_id(0) * n;
    tree[id] = in[base + id];
    tree[id + n / 2] = in[base + id + n / 2];
    for (int stride = 1; stride < n; stride *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int right = (id + 1) * 2 * stride - 1;
        if (right < n)
            tree[right] = 2 * stride == n ? 0 : tree[right] + tree[right - stride];
    }
    for (int stride = n / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int right = (id + 1) * 2 * stride - 1;
        if (right < n) {
            uint left = tree[right - stride];
            tree[right - stride] = tree[right];
            tree[right] += left;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[base + id] = tree[id];
    out[base + id + n / 2] = tree[id + n / 2];
}
