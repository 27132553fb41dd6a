// Counts bytes, four at a time, in a private histogram for each group.
kernel void histogram(global const uchar4 *pixels, int n, global uint *counts) {
    local uint bins[256];
    for (int i = get_local_id(0); i < 256; i += get_local_size(0))
        bins[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        uchar4 pixel = pixels[i];
        atomic_inc(&bins[pixel.x]);
        atomic_inc(&bins[pixel.y]);
        atomic_inc(&bins[pixel.z]);
        atomic_inc(&bins[pixel.w]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_local_id(0); i < 256; i += get_local_size(0))
        atomic_add(&counts[i], bins[i]);
}
