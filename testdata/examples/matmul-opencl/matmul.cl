// c = a * b for row-major matrices: a is m x k, and b is k x n.
// A work-group makes one tile of c, passing tiles of a and b through local memory.
__attribute__((reqd_work_group_size(TILE, TILE, 1)))
kernel void matmul(int m, int n, int k, global const float *a, global const float *b, global float *c) {
  local float a_tile[TILE][TILE];
  local float b_tile[TILE][TILE];
  int x = get_local_id(0), y = get_local_id(1);
  int column = get_global_id(0), row = get_global_id(1);

  float sum = 0;
  for (int start = 0; start < k; start += TILE) {
    // Past the edge of a matrix a tile holds zeros.
    a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
    b_tile[y][x] = start + y < k && column < n ? b[(start + y) * n + column] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < TILE; i++) {
      sum += a_tile[y][i] * b_tile[i][x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < m && column < n) {
    c[row * n + column] = sum;
  }
}
