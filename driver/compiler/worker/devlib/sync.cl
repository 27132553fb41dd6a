// Barriers, fences, and the questions that can be asked of a generic pointer.

#include "builtin.h"
#include "fence.h"

// No work-item outside the group can see local memory.
static memory_scope narrowed(memory_scope scope, cl_mem_fence_flags flags) {
  return flags == CLK_LOCAL_MEM_FENCE ? memory_scope_work_group : scope;
}

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
  fence(order, narrowed(scope, flags));
}

// Programs for 1.2 count on these to order global memory between groups.
#define OLD_FENCE(name, order)                                                                               \
  BUILTIN void name(cl_mem_fence_flags flags) { fence(order, narrowed(memory_scope_device, flags)); }

OLD_FENCE(mem_fence, memory_order_seq_cst)
OLD_FENCE(read_mem_fence, memory_order_acquire)
OLD_FENCE(write_mem_fence, memory_order_release)

BUILTIN void barrier(cl_mem_fence_flags flags) { __syncthreads(); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { __syncthreads(); }
BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) {
  __nvvm_bar_warp_sync(~0u >> (32 - get_sub_group_size()));
}

// A barrier orders memory within the block. For a wider scope it releases before, and acquires after.
#define SCOPED_BARRIER(name)                                                                                 \
  BUILTIN void name(cl_mem_fence_flags flags, memory_scope scope) {                                          \
    scope = narrowed(scope, flags);                                                                          \
    bool is_wide = scope == memory_scope_device || scope == memory_scope_all_devices;                        \
    if (is_wide) fence(memory_order_release, scope);                                                         \
    name(flags);                                                                                             \
    if (is_wide) fence(memory_order_acquire, scope);                                                         \
  }

SCOPED_BARRIER(work_group_barrier)
SCOPED_BARRIER(sub_group_barrier)

// clang turns to_global and its kin into calls of these.
#define TO_SPACE(space, ptx_space)                                                                           \
  __attribute__((always_inline)) space void *__to_##space(void *p) {                                         \
    return __nvvm_isspacep_##ptx_space(p) ? (space void *)p : (space void *)NULL;                            \
  }

TO_SPACE(global, global)
TO_SPACE(local, shared)
TO_SPACE(private, local)

BUILTIN cl_mem_fence_flags get_fence(const void *p) {
  return __nvvm_isspacep_shared(p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
BUILTIN cl_mem_fence_flags get_fence(void *p) { return get_fence((const void *)p); }
