// launch: grid=1 block=64
// expect: out = [2016, 1953, 496, 0, 1, 2, 3]
// ptx lacks: EmptyKernel
#include <cub/util_device.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>

__global__ void k(int *out) {
  using Reduce = cub::BlockReduce<int, 64>;
  using Scan = cub::BlockScan<int, 64>;
  using Sort = cub::BlockRadixSort<int, 64, 1>;
  __shared__ Reduce::TempStorage reduce;
  __shared__ Scan::TempStorage scan;
  __shared__ Sort::TempStorage sort;
  __shared__ cub::WarpReduce<int>::TempStorage warps[2];
  int t = threadIdx.x, before, keys[1] = {t * 37 % 64};
  int total = Reduce(reduce).Sum(t), of_warp = cub::WarpReduce<int>(warps[t / 32]).Sum(t);
  Scan(scan).ExclusiveSum(t, before);
  Sort(sort).Sort(keys);
  if (t == 0) out[0] = total, out[2] = of_warp;
  if (t == 63) out[1] = before;
  out[3 + t] = keys[0];
}
