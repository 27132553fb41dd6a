// out = A * transposed B, in tiles of 64 cubed. The two blocks of a cluster each fetch half of A's tile for both.
// `SKIPS` plants a fault: it names a wait to leave out.
#include <cute/tensor.hpp>
#include <cutlass/arch/barrier.h>

using namespace cute;
using Filled = cutlass::arch::ClusterTransactionBarrier;
using Drained = cutlass::arch::ClusterBarrier;

enum Wait { NONE, FOR_THE_COPY, FOR_THE_READERS };
constexpr int SIDE = 256, TILE = 64, STAGES = 2, STEPS = SIDE / TILE;
constexpr auto HINT = uint64_t(TMA::CacheHintSm90::EVICT_NORMAL);

extern "C" __global__ void __cluster_dims__(2, 1, 1)
    product(const __grid_constant__ TmaDescriptor a, const __grid_constant__ TmaDescriptor b, float *out) {
  __shared__ alignas(1024) half_t left[STAGES][TILE * TILE], right[STAGES][TILE * TILE];
  __shared__ uint64_t filled[STAGES], drained[STAGES];
  const bool leads = threadIdx.x == 0;
  for (int stage = 0; leads && stage < STAGES; stage++) {
    Filled::init(&filled[stage], 1);
    Drained::init(&drained[stage], 2);
  }
  cutlass::arch::fence_barrier_init();
  cluster_sync();

  auto fetch = [&](int step) {
    int stage = step % STAGES, rows = block_rank_in_cluster() * TILE / 2;
    if (step >= STAGES && SKIPS != FOR_THE_READERS) Drained::wait(&drained[stage], (step / STAGES - 1) % 2);
    Filled::arrive_and_expect_tx(&filled[stage], sizeof left[0] + sizeof right[0]);
    SM90_TMA_LOAD_MULTICAST_2D::copy(&a, &filled[stage], 0b11, HINT, left[stage] + rows * TILE, step * TILE,
                                     blockIdx.y * TILE + rows);
    SM90_TMA_LOAD_2D::copy(&b, &filled[stage], HINT, right[stage], step * TILE, blockIdx.x * TILE);
  };
  for (int step = 0; leads && step < STAGES; step++) fetch(step);

  auto swizzled = tile_to_shape(GMMA::Layout_K_SW128_Atom<half_t>{}, Shape<_64, _64>{});
  auto mma = make_tiled_mma(SM90_64x64x16_F32F16F16_SS<GMMA::Major::K, GMMA::Major::K>{});
  auto mine = mma.get_slice(threadIdx.x);
  auto tile = make_tensor(make_gmem_ptr(out + (blockIdx.y * SIDE + blockIdx.x) * TILE),
                          Layout<Shape<_64, _64>, Stride<Int<SIDE>, _1>>{});
  auto sums = mine.make_fragment_C(mine.partition_C(tile));
  clear(sums);
  for (int step = 0; step < STEPS; step++) {
    int stage = step % STAGES;
    if (SKIPS != FOR_THE_COPY) Filled::wait(&filled[stage], step / STAGES % 2);
    auto from_a = mine.make_fragment_A(mine.partition_A(make_tensor(make_smem_ptr(left[stage]), swizzled)));
    auto from_b = mine.make_fragment_B(mine.partition_B(make_tensor(make_smem_ptr(right[stage]), swizzled)));
    warpgroup_fence_operand(sums);
    warpgroup_arrive();
    gemm(mma, from_a, from_b, sums);
    warpgroup_commit_batch();
    warpgroup_wait<0>();
    warpgroup_fence_operand(sums);
    __syncthreads();
    for (int block = 0; block < 2; block++) Drained::arrive(&drained[stage], block, leads);
    if (leads && step + STAGES < STEPS) fetch(step + STAGES);
  }
  copy(sums, mine.partition_C(tile));
  cluster_sync();
}
