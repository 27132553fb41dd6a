// clang drops the scope of a fence or an atomic operation for this target, so fences are written in PTX.

#define FENCE(kind, scope)                                                                                   \
  if (scope == memory_scope_all_devices) asm volatile("fence." kind ".sys;" ::: "memory");                   \
  else if (scope == memory_scope_device) asm volatile("fence." kind ".gpu;" ::: "memory");                   \
  else if (scope != memory_scope_work_item) asm volatile("fence." kind ".cta;" ::: "memory");

static inline __attribute__((always_inline)) void fence(memory_order order, memory_scope scope) {
  if (order == memory_order_seq_cst) {
    FENCE("sc", scope)
  } else if (order != memory_order_relaxed) {
    FENCE("acq_rel", scope)
  }
}
