// A 5x5 binomial blur with zeros past the edges. Each group loads its tile and a halo.
#define TILE 16
#define RADIUS 2
#define SPAN (TILE + 2 * RADIUS)

constant float taps[2 * RADIUS + 1] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};

kernel void convolution(global const float *in, global float *out, int height, int width) {
    local float tile[SPAN][SPAN];
    int tx = get_local_id(0), ty = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    for (int i = ty * TILE + tx; i < SPAN * SPAN; i += TILE * TILE) {
        int x = left + i % SPAN - RADIUS, y = top + i / SPAN - RADIUS;
        tile[i / SPAN][i % SPAN] = x >= 0 && x < width && y >= 0 && y < height ? in[y * width + x] : 0.0f;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0.0f;
    for (int dy = 0; dy <= 2 * RADIUS; dy++)
        for (int dx = 0; dx <= 2 * RADIUS; dx++)
            sum += taps[dy] * taps[dx] * tile[ty + dy][tx + dx];
    if (left + tx < width && top + ty < height)
        out[(top + ty) * width + left + tx] = sum;
}
