// c = a * b for row-major matrices: a is m x k, and b is k x n.
// A block of TILE x TILE threads makes one tile of c, passing tiles of a and b through shared memory.
__global__ void matmul(int m, int n, int k, const float *a, const float *b, float *c) {
  __shared__ float a_tile[TILE][TILE];
  __shared__ float b_tile[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y;
  int column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;

  float sum = 0;
  for (int start = 0; start < k; start += TILE) {
    // Past the edge of a matrix a tile holds zeros.
    a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
    b_tile[y][x] = start + y < k && column < n ? b[(start + y) * n + column] : 0;
    __syncthreads();
    for (int i = 0; i < TILE; i++) {
      sum += a_tile[y][i] * b_tile[i][x];
    }
    __syncthreads();
  }
  if (row < m && column < n) {
    c[row * n + column] = sum;
  }
}
