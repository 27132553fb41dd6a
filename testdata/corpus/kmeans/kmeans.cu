// One step of k-means: labels each point with its nearest centre, and sums each cluster.
constexpr int DIM = 4;

__global__ void kmeans(const float *points, const float *centres, int *labels, float *sums, int *sizes, int n, int k) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= n)
        return;
    int best = 0;
    float nearest = 3.0e38f;
    for (int centre = 0; centre < k; centre++) {
        float distance = 0.0f;
        for (int d = 0; d < DIM; d++) {
            float gap = points[id * DIM + d] - centres[centre * DIM + d];
            distance += gap * gap;
        }
        if (distance < nearest) {
            nearest = distance;
            best = centre;
        }
    }
    labels[id] = best;
    for (int d = 0; d < DIM; d++)
        atomicAdd(&sums[best * DIM + d], points[id * DIM + d]);

    // One lane counts for all those of its cluster.
    unsigned peers = __match_any_sync(__activemask(), best);
    if (threadIdx.x % 32 == __ffs(peers) - 1)
        atomicAdd(&sizes[best], __popc(peers));
}
