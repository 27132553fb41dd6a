// Sorts each row of 256 keys, two a work-item.
#define ROW 256

kernel void bitonic_sort(global const int *in, global int *out) {
    local int keys[ROW];
    int id = get_local_id(0), base = get_group_id(0) * ROW;
    for (int i = id; i < ROW; i += ROW / 2)
        keys[i] = in[base + i];
    for (int size = 2; size <= ROW; size *= 2) {
        for (int stride = size / 2; stride > 0; stride /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int low = 2 * id - (id & (stride - 1));
            int a = keys[low], b = keys[low + stride];
            if ((a > b) == ((low & size) == 0)) {
                keys[low] = b;
                keys[low + stride] = a;
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = id; i < ROW; i += ROW / 2)
        out[base + i] = keys[i];
}
