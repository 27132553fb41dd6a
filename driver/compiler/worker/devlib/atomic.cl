// The atomics of 1.2 and of C11. Each is a relaxed operation, between the fences that its order needs.

#include "builtin.h"
#include "fence.h"

#define RELAXED __ATOMIC_RELAXED

#define OLD_FETCH(T, prefix, op)                                                                             \
  BUILTIN T prefix##_##op(volatile T *p, T value) { return __atomic_fetch_##op(p, value, RELAXED); }

#define OLD(T, prefix)                                                                                       \
  OLD_FETCH(T, prefix, add) OLD_FETCH(T, prefix, sub) OLD_FETCH(T, prefix, min) OLD_FETCH(T, prefix, max)    \
  OLD_FETCH(T, prefix, and) OLD_FETCH(T, prefix, or) OLD_FETCH(T, prefix, xor)                               \
  BUILTIN T prefix##_inc(volatile T *p) { return __atomic_fetch_add(p, 1, RELAXED); }                        \
  BUILTIN T prefix##_dec(volatile T *p) { return __atomic_fetch_add(p, -1, RELAXED); }                       \
  BUILTIN T prefix##_xchg(volatile T *p, T value) { return __atomic_exchange_n(p, value, RELAXED); }         \
  BUILTIN T prefix##_cmpxchg(volatile T *p, T expected, T value) {                                           \
    __atomic_compare_exchange_n(p, &expected, value, false, RELAXED, RELAXED);                               \
    return expected;                                                                                         \
  }

OLD(int, atomic) OLD(uint, atomic) OLD(int, atom) OLD(uint, atom) OLD(long, atom) OLD(ulong, atom)

BUILTIN float atomic_xchg(volatile float *p, float value) {
  return as_float(__atomic_exchange_n((volatile int *)p, as_int(value), RELAXED));
}

BUILTIN static void before(memory_order order, memory_scope scope) {
  if (order != memory_order_acquire) fence(order, scope);
}

BUILTIN static void after(memory_order order, memory_scope scope) {
  if (order != memory_order_relaxed && order != memory_order_release) fence(memory_order_acquire, scope);
}

#define LIST(...) __VA_ARGS__

// The forms of `name` that leave out the scope, or the order too.
#define DEFAULTS(R, name, params, args)                                                                      \
  BUILTIN R name##_explicit(LIST params, memory_order order) {                                               \
    return name##_explicit(LIST args, order, memory_scope_device);                                           \
  }                                                                                                          \
  BUILTIN R name(LIST params) { return name##_explicit(LIST args, memory_order_seq_cst); }

#define ORDERED(R, name, params, args, operation)                                                            \
  BUILTIN R name##_explicit(LIST params, memory_order order, memory_scope scope) {                           \
    before(order, scope);                                                                                    \
    R old = operation;                                                                                       \
    after(order, scope);                                                                                     \
    return old;                                                                                              \
  }                                                                                                          \
  DEFAULTS(R, name, params, args)

// `Bits` is the integer as wide as `T`: floats are moved and compared as their bits.
#define COMPARE_EXCHANGE(T, Bits, name)                                                                      \
  BUILTIN bool name##_explicit(volatile atomic_##T *p, T *expected, T value, memory_order success,           \
                               memory_order failure, memory_scope scope) {                                   \
    Bits seen = as_##Bits(*expected);                                                                        \
    before(failure == memory_order_seq_cst ? failure : success, scope);                                      \
    bool done =                                                                                              \
        __atomic_compare_exchange_n((volatile Bits *)p, &seen, as_##Bits(value), false, RELAXED, RELAXED);   \
    if (done) {                                                                                              \
      after(success, scope);                                                                                 \
    } else {                                                                                                 \
      after(failure, scope);                                                                                 \
      *expected = as_##T(seen);                                                                              \
    }                                                                                                        \
    return done;                                                                                             \
  }                                                                                                          \
  BUILTIN bool name##_explicit(volatile atomic_##T *p, T *expected, T value, memory_order success,           \
                               memory_order failure) {                                                       \
    return name##_explicit(p, expected, value, success, failure, memory_scope_device);                       \
  }                                                                                                          \
  BUILTIN bool name(volatile atomic_##T *p, T *expected, T value) {                                          \
    return name##_explicit(p, expected, value, memory_order_seq_cst, memory_order_seq_cst);                  \
  }

#define MOVES(T, Bits)                                                                                       \
  BUILTIN void atomic_init(volatile atomic_##T *p, T value) { *(volatile T *)p = value; }                    \
  BUILTIN void atomic_store_explicit(volatile atomic_##T *p, T value, memory_order order,                    \
                                     memory_scope scope) {                                                   \
    before(order, scope);                                                                                    \
    __atomic_store_n((volatile Bits *)p, as_##Bits(value), RELAXED);                                         \
  }                                                                                                          \
  DEFAULTS(void, atomic_store, (volatile atomic_##T *p, T value), (p, value))                                \
  ORDERED(T, atomic_load, (volatile atomic_##T *p), (p),                                                     \
          as_##T(__atomic_load_n((volatile Bits *)p, RELAXED)))                                              \
  ORDERED(T, atomic_exchange, (volatile atomic_##T *p, T value), (p, value),                                 \
          as_##T(__atomic_exchange_n((volatile Bits *)p, as_##Bits(value), RELAXED)))                        \
  COMPARE_EXCHANGE(T, Bits, atomic_compare_exchange_strong)                                                  \
  COMPARE_EXCHANGE(T, Bits, atomic_compare_exchange_weak)

#define FETCH(T, Operand, op)                                                                                \
  ORDERED(T, atomic_fetch_##op, (volatile atomic_##T *p, Operand value), (p, value),                         \
          __atomic_fetch_##op((volatile T *)p, value, RELAXED))

#define INTEGER(T)                                                                                           \
  MOVES(T, T)                                                                                                \
  FETCH(T, T, add) FETCH(T, T, sub) FETCH(T, T, min) FETCH(T, T, max)                                        \
  FETCH(T, T, and) FETCH(T, T, or) FETCH(T, T, xor)

INTEGER(int) INTEGER(uint) INTEGER(long) INTEGER(ulong)
MOVES(float, int) MOVES(double, long)
// atomic_uintptr_t takes a ptrdiff_t.
FETCH(ulong, long, add) FETCH(ulong, long, sub)

ORDERED(bool, atomic_flag_test_and_set, (volatile atomic_flag *p), (p),
        __atomic_exchange_n((volatile int *)p, 1, RELAXED))

BUILTIN void atomic_flag_clear_explicit(volatile atomic_flag *p, memory_order order, memory_scope scope) {
  atomic_store_explicit(p, 0, order, scope);
}
DEFAULTS(void, atomic_flag_clear, (volatile atomic_flag *p), (p))
