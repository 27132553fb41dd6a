kernel void product(global const float *a, global const float *b, global float *c, int n) {
    int row = get_global_id(1), column = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

#define TRANSPOSE(name, width)                                                                               \
    kernel void name(global const float *in, global float *out) {                                            \
        local float tile[32][width];                                                                         \
        int x = get_local_id(0), y = get_local_id(1);                                                        \
        tile[y][x] = in[y * 32 + x];                                                                         \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                        \
        out[y * 32 + x] = tile[x][y];                                                                        \
    }
TRANSPOSE(plain, 32)
TRANSPOSE(padded, 33)

kernel void scatter(global float *out) {
    int i = get_global_id(0);
    if (i < 40)
        out[i * 16] = 1;
}
