// The further sub-group extensions: shuffles, ballots, votes, and arithmetic among the lanes that are active.

#include "builtin.h"

#define WARP 32u
#define EACH_SCALAR(M, ...) EACH_INTEGER(M, ##__VA_ARGS__) EACH_FLOAT(M, ##__VA_ARGS__)

HELPER uint lane(void) { return __nvvm_read_ptx_sreg_laneid(); }
HELPER uint active(void) { return __nvvm_activemask(); }
HELPER uint present(void) { return ~0u >> (WARP - get_sub_group_size()); }
HELPER uint before(void) { return (1u << lane()) - 1; }
HELPER uint through(void) { return (2u << lane()) - 1; }
HELPER uint lowest(uint lanes) { return __builtin_ctz(lanes); }

HELPER uint cluster(uint size) {
  return size >= WARP ? ~0u : ((1u << size) - 1) << (lane() & -size);
}

HELPER uint4 as_ballot(uint lanes) { return (uint4)(lanes, 0, 0, 0); }

BUILTIN int sub_group_elect(void) { return lane() == lowest(active()); }
BUILTIN int sub_group_non_uniform_all(int holds) { return __nvvm_vote_all_sync(active(), holds); }
BUILTIN int sub_group_non_uniform_any(int holds) { return __nvvm_vote_any_sync(active(), holds); }

BUILTIN uint4 sub_group_ballot(int holds) { return as_ballot(__nvvm_vote_ballot_sync(active(), holds)); }
BUILTIN int sub_group_inverse_ballot(uint4 bits) { return bits.x >> lane() & 1; }
BUILTIN int sub_group_ballot_bit_extract(uint4 bits, uint index) { return bits[index / 32 % 4] >> index & 1; }
BUILTIN uint sub_group_ballot_bit_count(uint4 bits) { return __builtin_popcount(bits.x & present()); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 bits) { return __builtin_popcount(bits.x & through()); }
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 bits) { return __builtin_popcount(bits.x & before()); }
BUILTIN uint sub_group_ballot_find_lsb(uint4 bits) { return __builtin_ctzg(bits.x & present(), -1); }
BUILTIN uint sub_group_ballot_find_msb(uint4 bits) { return 31 - __builtin_clzg(bits.x & present(), 32); }

BUILTIN uint4 get_sub_group_eq_mask(void) { return as_ballot(1u << lane()); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return as_ballot(before()); }
BUILTIN uint4 get_sub_group_le_mask(void) { return as_ballot(through()); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return as_ballot(present() & ~through()); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return as_ballot(present() & ~before()); }

// `among` are the lanes that make the call. One that asks for another's value gets its own.
#define FETCH(n, T)                                                                                          \
  HELPER T##n fetch(uint among, T##n x, uint from) {                                                         \
    union { int words[(sizeof(x) + 3) / 4]; T##n value; } bits = {{0}};                                      \
    bits.value = x;                                                                                          \
    from = from < WARP && among >> from & 1 ? from : lane();                                                 \
    _Pragma("unroll") for (uint i = 0; 4 * i < sizeof(x); i++)                                               \
      bits.words[i] = __nvvm_shfl_sync_idx_i32(among, bits.words[i], from, WARP - 1);                        \
    return bits.value;                                                                                       \
  }                                                                                                          \
  BUILTIN T##n sub_group_non_uniform_broadcast(T##n x, uint from) { return fetch(active(), x, from); }

#define BROADCAST(n, T)                                                                                      \
  BUILTIN T##n sub_group_broadcast(T##n x, uint from) { return fetch(present(), x, from); }

#define MOVES(T)                                                                                             \
  EACH_WIDTH(FETCH, T)                                                                                       \
  EACH_VECTOR(BROADCAST, T)                                                                                  \
  BUILTIN T sub_group_shuffle(T x, uint from) { return fetch(active(), x, from); }                           \
  BUILTIN T sub_group_shuffle_xor(T x, uint mask) { return sub_group_shuffle(x, lane() ^ mask); }            \
  BUILTIN T sub_group_shuffle_up(T x, uint delta) { return sub_group_shuffle(x, lane() - delta); }           \
  BUILTIN T sub_group_shuffle_down(T x, uint delta) { return sub_group_shuffle(x, lane() + delta); }         \
  BUILTIN T sub_group_broadcast_first(T x) { return sub_group_shuffle(x, lowest(active())); }                \
  BUILTIN int sub_group_non_uniform_all_equal(T x) {                                                         \
    return sub_group_non_uniform_all(x == sub_group_broadcast_first(x));                                     \
  }                                                                                                          \
  BUILTIN T sub_group_rotate(T x, int delta) {                                                               \
    int size = get_max_sub_group_size();                                                                     \
    return sub_group_shuffle(x, (lane() + delta % size + size) % size);                                      \
  }                                                                                                          \
  BUILTIN T sub_group_clustered_rotate(T x, int delta, uint size) {                                          \
    return sub_group_shuffle(x, (lane() & -size) | ((lane() + delta) & (size - 1)));                         \
  }

EACH_SCALAR(MOVES)

// Every lane visits all of `among` in order, and takes in those that are `wanted`.
#define ARITHMETIC(T, op, combined, identity)                                                                \
  HELPER T fold_##op(uint among, T x, uint wanted) {                                                         \
    T a = identity;                                                                                          \
    _Pragma("nounroll") for (uint left = among; left; left &= left - 1) {                                    \
      T b = fetch(among, x, lowest(left));                                                                   \
      if (wanted >> lowest(left) & 1) a = combined;                                                          \
    }                                                                                                        \
    return a;                                                                                                \
  }                                                                                                          \
  BUILTIN T sub_group_non_uniform_reduce_##op(T x) { return fold_##op(active(), x, ~0u); }                   \
  BUILTIN T sub_group_non_uniform_scan_inclusive_##op(T x) { return fold_##op(active(), x, through()); }     \
  BUILTIN T sub_group_non_uniform_scan_exclusive_##op(T x) { return fold_##op(active(), x, before()); }      \
  BUILTIN T sub_group_clustered_reduce_##op(T x, uint size) { return fold_##op(active(), x, cluster(size)); }

// Integers are added and multiplied as `Wide`, where they wrap.
#define NUMBERS(T, Wide, least, most)                                                                        \
  ARITHMETIC(T, add, (Wide)a + b, 0)                                                                         \
  ARITHMETIC(T, mul, (Wide)a * b, 1)                                                                         \
  ARITHMETIC(T, min, __builtin_elementwise_min(a, b), most)                                                  \
  ARITHMETIC(T, max, __builtin_elementwise_max(a, b), least)

#define INTEGERS(T, least, most)                                                                             \
  NUMBERS(T, ulong, least, most)                                                                             \
  ARITHMETIC(T, and, a & b, (T)~0ul) ARITHMETIC(T, or, a | b, 0) ARITHMETIC(T, xor, a ^ b, 0)

#define FLOATS(T) NUMBERS(T, T, -INFINITY, INFINITY)

INTEGERS(char, CHAR_MIN, CHAR_MAX) INTEGERS(uchar, 0, UCHAR_MAX)
INTEGERS(short, SHRT_MIN, SHRT_MAX) INTEGERS(ushort, 0, USHRT_MAX)
INTEGERS(int, INT_MIN, INT_MAX) INTEGERS(uint, 0, UINT_MAX)
INTEGERS(long, LONG_MIN, LONG_MAX) INTEGERS(ulong, 0, ULONG_MAX)
EACH_FLOAT(FLOATS)

ARITHMETIC(int, logical_and, a && b, 1)
ARITHMETIC(int, logical_or, a || b, 0)
ARITHMETIC(int, logical_xor, !a != !b, 0)

// group.cl has these for the wider types.
#define UNIFORM(T, op)                                                                                       \
  BUILTIN T sub_group_reduce_##op(T x) { return fold_##op(present(), x, ~0u); }                              \
  BUILTIN T sub_group_scan_inclusive_##op(T x) { return fold_##op(present(), x, through()); }                \
  BUILTIN T sub_group_scan_exclusive_##op(T x) { return fold_##op(present(), x, before()); }

#define NARROW(T) BROADCAST(, T) UNIFORM(T, add) UNIFORM(T, min) UNIFORM(T, max)

NARROW(char) NARROW(uchar) NARROW(short) NARROW(ushort)
