// Causal attention with a running softmax, one thread a query. Keys and values pass through shared memory.
constexpr int DIM = 16, TILE = 32;

__global__ void __launch_bounds__(TILE)
    attention(const float *q, const float *k, const float *v, float *out, int length) {
    __shared__ float keys[TILE][DIM], values[TILE][DIM];
    int head = blockIdx.y * length * DIM, position = blockIdx.x * TILE + threadIdx.x;
    float query[DIM], mix[DIM] = {}, top = -3.0e38f, sum = 0.0f;
    for (int d = 0; d < DIM; d++)
        query[d] = q[head + position * DIM + d] / sqrtf(DIM * 1.0f);

    for (int start = 0; start <= blockIdx.x * TILE; start += TILE) {
        for (int i = threadIdx.x; i < TILE * DIM; i += TILE) {
            keys[i / DIM][i % DIM] = k[head + start * DIM + i];
            values[i / DIM][i % DIM] = v[head + start * DIM + i];
        }
        __syncthreads();
        for (int j = 0; j < TILE && start + j <= position; j++) {
            float score = 0.0f;
            for (int d = 0; d < DIM; d++)
                score = fmaf(query[d], keys[j][d], score);
            float next = fmaxf(top, score), fade = __expf(top - next), weight = __expf(score - next);
            sum = sum * fade + weight;
            for (int d = 0; d < DIM; d++)
                mix[d] = mix[d] * fade + weight * values[j][d];
            top = next;
        }
        __syncthreads();
    }
    for (int d = 0; d < DIM; d++)
        out[head + position * DIM + d] = mix[d] / sum;
}
