// y = A x for a matrix in compressed sparse rows, eight lanes a row.
constexpr int LANES = 8;

__global__ void spmv(const int *starts, const int *columns, const float *values, const float *x, float *y, int rows) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / LANES, lane = threadIdx.x % LANES;
    unsigned present = __ballot_sync(0xffffffff, row < rows);
    if (row >= rows)
        return;
    float sum = 0.0f;
    for (int i = starts[row] + lane; i < starts[row + 1]; i += LANES)
        sum += values[i] * __ldg(x + columns[i]);
    for (int offset = LANES / 2; offset > 0; offset /= 2)
        sum += __shfl_down_sync(present, sum, offset, LANES);
    if (lane == 0)
        y[row] = sum;
}
