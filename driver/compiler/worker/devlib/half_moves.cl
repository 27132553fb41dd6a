// Copies and shuffles of `half`. libclc has them for `ushort`.

#include "builtin.h"

#define ASYNC_COPY(n, to, from)                                                                              \
  BUILTIN event_t async_work_group_copy(to half##n *p, const from half##n *q, size_t count, event_t event) { \
    return async_work_group_copy((to ushort##n *)p, (const from ushort##n *)q, count, event);                \
  }                                                                                                          \
  BUILTIN event_t async_work_group_strided_copy(to half##n *p, const from half##n *q, size_t count,          \
                                                size_t stride, event_t event) {                              \
    return async_work_group_strided_copy((to ushort##n *)p, (const from ushort##n *)q, count, stride,        \
                                         event);                                                             \
  }

#define MOVES(n, unused)                                                                                     \
  ASYNC_COPY(n, local, global) ASYNC_COPY(n, global, local)                                                  \
  BUILTIN void prefetch(const global half##n *p, size_t count) {                                             \
    prefetch((const global ushort##n *)p, count);                                                            \
  }

EACH_WIDTH(MOVES, )

#define SHUFFLE(n, m)                                                                                        \
  BUILTIN half##n shuffle(half##m x, ushort##n mask) { return as_half##n(shuffle(as_ushort##m(x), mask)); }  \
  BUILTIN half##n shuffle2(half##m x, half##m y, ushort##n mask) {                                           \
    return as_half##n(shuffle2(as_ushort##m(x), as_ushort##m(y), mask));                                     \
  }
#define SHUFFLES(m) SHUFFLE(2, m) SHUFFLE(4, m) SHUFFLE(8, m) SHUFFLE(16, m)

SHUFFLES(2) SHUFFLES(4) SHUFFLES(8) SHUFFLES(16)
