#include <cub/block/block_scan.cuh>

__global__ void scan(int *x) {
  using Scan = cub::BlockScan<int, 256>;
  __shared__ Scan::TempStorage storage;
  int items[4];
  for (int i = 0; i < 4; i++) items[i] = x[4 * threadIdx.x + i];
  Scan(storage).ExclusiveSum(items, items);
  for (int i = 0; i < 4; i++) x[4 * threadIdx.x + i] = items[i];
}
