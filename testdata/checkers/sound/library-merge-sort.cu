// CUB's merge reads one key past each run, and never uses it.
// launch: grid=1 block=32
// expect: out = [0, 1, 2, 3, 4, 5, 6, 7]

#include <cub/block/block_merge_sort.cuh>
extern "C" __global__ void k(int *out) {
  using Sort = cub::BlockMergeSort<int, 32, 4>;
  __shared__ Sort::TempStorage room;
  int keys[4];
  for (int i = 0; i < 4; i++) keys[i] = (4 * threadIdx.x + i) * 37 % 128;
  Sort(room).Sort(keys, [](int one, int other) { return one < other; });
  if (threadIdx.x < 2)
    for (int i = 0; i < 4; i++) out[4 * threadIdx.x + i] = keys[i];
}
