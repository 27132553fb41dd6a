// Sub-group and work-group functions. A sub-group is a warp, and only a block's last one can be partial.

#include "builtin.h"

#define WARP 32u

local void *__kpipe_slots(void);

static uint group_size(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

static uint enqueued_size(void) {
  return get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2);
}

BUILTIN uint get_sub_group_id(void) { return (uint)get_local_linear_id() / WARP; }
BUILTIN uint get_sub_group_local_id(void) { return (uint)get_local_linear_id() % WARP; }
BUILTIN uint get_num_sub_groups(void) { return (group_size() + WARP - 1) / WARP; }
BUILTIN uint get_enqueued_num_sub_groups(void) { return (enqueued_size() + WARP - 1) / WARP; }
BUILTIN uint get_max_sub_group_size(void) { return __builtin_elementwise_min(enqueued_size(), WARP); }
BUILTIN uint get_sub_group_size(void) {
  return __builtin_elementwise_min(group_size() - WARP * get_sub_group_id(), WARP);
}

static uint lanes(void) { return ~0u >> (WARP - get_sub_group_size()); }

BUILTIN int sub_group_all(int holds) { return __nvvm_vote_all_sync(lanes(), holds); }
BUILTIN int sub_group_any(int holds) { return __nvvm_vote_any_sync(lanes(), holds); }
BUILTIN int work_group_all(int holds) { return __nvvm_bar0_and(holds); }
BUILTIN int work_group_any(int holds) { return __nvvm_bar0_or(holds); }

#define BROADCAST(T)                                                                                         \
  BUILTIN T sub_group_broadcast(T x, uint lane) {                                                            \
    union { int words[2]; T value; } bits = {{0, 0}};                                                        \
    bits.value = x;                                                                                          \
    for (uint i = 0; 4 * i < sizeof(T); i++)                                                                 \
      bits.words[i] = __nvvm_shfl_sync_idx_i32(lanes(), bits.words[i], lane, WARP - 1);                      \
    return bits.value;                                                                                       \
  }                                                                                                          \
  BUILTIN T work_group_broadcast(T x, size_t id) {                                                           \
    local T *slot = __kpipe_slots();                                                                         \
    if (get_local_linear_id() == id) *slot = x;                                                              \
    __syncthreads();                                                                                         \
    x = *slot;                                                                                               \
    __syncthreads();                                                                                         \
    return x;                                                                                                \
  }                                                                                                          \
  BUILTIN T work_group_broadcast(T x, size_t id_x, size_t id_y) {                                            \
    return work_group_broadcast(x, id_y * get_local_size(0) + id_x);                                         \
  }                                                                                                          \
  BUILTIN T work_group_broadcast(T x, size_t id_x, size_t id_y, size_t id_z) {                               \
    return work_group_broadcast(x, id_x, id_z * get_local_size(1) + id_y);                                   \
  }

#define COLLECTIVES(T, op, combine, identity)                                                                \
  BUILTIN T sub_group_scan_inclusive_##op(T x) {                                                             \
    uint lane = get_sub_group_local_id();                                                                    \
    _Pragma("unroll") for (uint step = 1; step < WARP; step *= 2) {                                          \
      T earlier = sub_group_broadcast(x, lane >= step ? lane - step : lane);                                 \
      if (lane >= step) x = combine(earlier, x);                                                             \
    }                                                                                                        \
    return x;                                                                                                \
  }                                                                                                          \
  HELPER T previous_##op(T x) {                                                                              \
    uint lane = get_sub_group_local_id();                                                                    \
    x = sub_group_broadcast(x, lane ? lane - 1 : 0);                                                         \
    return lane ? x : identity;                                                                              \
  }                                                                                                          \
  BUILTIN T sub_group_scan_exclusive_##op(T x) { return previous_##op(sub_group_scan_inclusive_##op(x)); }   \
  BUILTIN T sub_group_reduce_##op(T x) {                                                                     \
    return sub_group_broadcast(sub_group_scan_inclusive_##op(x), get_sub_group_size() - 1);                  \
  }                                                                                                          \
  /* The total of the first `count` warps, given each warp's inclusive scan. */                              \
  HELPER T of_warps_##op(T scanned, uint count) {                                                            \
    local T *totals = __kpipe_slots();                                                                       \
    if (get_sub_group_local_id() == get_sub_group_size() - 1) totals[get_sub_group_id()] = scanned;          \
    __syncthreads();                                                                                         \
    T total = count ? totals[0] : identity;                                                                  \
    _Pragma("nounroll") for (uint warp = 1; warp < count; warp++) total = combine(total, totals[warp]);      \
    __syncthreads();                                                                                         \
    return total;                                                                                            \
  }                                                                                                          \
  BUILTIN T work_group_reduce_##op(T x) {                                                                    \
    return of_warps_##op(sub_group_scan_inclusive_##op(x), get_num_sub_groups());                            \
  }                                                                                                          \
  BUILTIN T work_group_scan_inclusive_##op(T x) {                                                            \
    x = sub_group_scan_inclusive_##op(x);                                                                    \
    return combine(of_warps_##op(x, get_sub_group_id()), x);                                                 \
  }                                                                                                          \
  BUILTIN T work_group_scan_exclusive_##op(T x) {                                                            \
    x = sub_group_scan_inclusive_##op(x);                                                                    \
    return combine(of_warps_##op(x, get_sub_group_id()), previous_##op(x));                                  \
  }

#define ADD(x, y) ((x) + (y))

#define GROUP(T, lowest, highest)                                                                            \
  BROADCAST(T)                                                                                               \
  COLLECTIVES(T, add, ADD, (T)0)                                                                             \
  COLLECTIVES(T, min, __builtin_elementwise_min, (T)highest)                                                 \
  COLLECTIVES(T, max, __builtin_elementwise_max, (T)lowest)

GROUP(int, INT_MIN, INT_MAX) GROUP(uint, 0, UINT_MAX)
GROUP(long, LONG_MIN, LONG_MAX) GROUP(ulong, 0, ULONG_MAX)
EACH_FLOAT(GROUP, -INFINITY, INFINITY)
