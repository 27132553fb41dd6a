// A 5x5 binomial blur with zeros past the edges. Each block loads its tile and a halo.
constexpr int TILE = 16, RADIUS = 2, SPAN = TILE + 2 * RADIUS;

__constant__ float taps[2 * RADIUS + 1] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};

__global__ void convolution(const float *in, float *out, int height, int width) {
    __shared__ float tile[SPAN][SPAN];
    int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    for (int i = threadIdx.y * TILE + threadIdx.x; i < SPAN * SPAN; i += TILE * TILE) {
        int x = left + i % SPAN - RADIUS, y = top + i / SPAN - RADIUS;
        tile[i / SPAN][i % SPAN] = x >= 0 && x < width && y >= 0 && y < height ? __ldg(&in[y * width + x]) : 0.0f;
    }
    __syncthreads();
    float sum = 0.0f;
    for (int dy = 0; dy <= 2 * RADIUS; dy++)
        for (int dx = 0; dx <= 2 * RADIUS; dx++)
            sum += taps[dy] * taps[dx] * tile[threadIdx.y + dy][threadIdx.x + dx];
    int x = left + threadIdx.x, y = top + threadIdx.y;
    if (x < width && y < height)
        out[y * width + x] = sum;
}
