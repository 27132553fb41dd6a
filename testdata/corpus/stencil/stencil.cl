// One step of heat diffusion: a 7-point stencil with clamped edges. Each work-item marches along z.
kernel void stencil(global const float *in, global float *out, int nx, int ny, int nz, float rate) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= nx || y >= ny)
        return;
    int west = max(x - 1, 0), east = min(x + 1, nx - 1), north = max(y - 1, 0), south = min(y + 1, ny - 1);
    float here = in[y * nx + x], below = here;
    for (int z = 0; z < nz; z++) {
        global const float *plane = in + z * nx * ny;
        float above = z + 1 < nz ? plane[(ny + y) * nx + x] : here;
        float around = plane[y * nx + west] + plane[y * nx + east] + plane[north * nx + x] + plane[south * nx + x];
        out[(z * ny + y) * nx + x] = here + rate * (around + below + above - 6.0f * here);
        below = here;
        here = above;
    }
}
