// The atomics that numba-cuda's IR declares, and that numba defines only on its way to NVIDIA's compiler.

#define UPDATE(T, name, updated)                                                                             \
  T ___numba_atomic_##name(T *place, T value) {                                                              \
    T old, next;                                                                                             \
    __atomic_load(place, &old, __ATOMIC_RELAXED);                                                            \
    do                                                                                                       \
      next = updated;                                                                                        \
    while (!__atomic_compare_exchange(place, &old, &next, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED));           \
    return old;                                                                                              \
  }

#define FLOAT_UPDATES(T)                                                                                     \
  UPDATE(T, T##_add, old + value)                                                                            \
  UPDATE(T, T##_sub, old - value)                                                                            \
  UPDATE(T, T##_max, old < value ? value : old)                                                              \
  UPDATE(T, T##_min, old > value ? value : old)                                                              \
  UPDATE(T, T##_nanmax, value != value || old >= value ? old : value)                                        \
  UPDATE(T, T##_nanmin, value != value || old <= value ? old : value)

FLOAT_UPDATES(float)
FLOAT_UPDATES(double)
UPDATE(unsigned long, u64_inc, old >= value ? 0 : old + 1)
UPDATE(unsigned long, u64_dec, old == 0 || old > value ? value : old - 1)
