// nvcc's attributes of kernels, which clang would drop. The pass `apply-kernel-attributes` reads these annotations.
#pragma once
#pragma clang system_header

#define __KPIPE_ANNOTATE(name, ...) __attribute__((annotate("kpipe." name __VA_OPT__(, ) __VA_ARGS__)))
#define __KPIPE_UNBRACKET(...) __VA_ARGS__

#undef __maxnreg__
#define __maxnreg__(...) __KPIPE_ANNOTATE("maxnreg", __VA_ARGS__)

#undef __cluster_dims__
#define __cluster_dims__(...) __KPIPE_ANNOTATE("cluster_dims", __VA_ARGS__)

// As in `__block_size__((128, 1, 1), (2, 1, 1))`, where the cluster may be left out.
#undef __block_size__
#define __block_size__(block, ...)                                                                               \
  __KPIPE_ANNOTATE("block_size", __KPIPE_UNBRACKET block)                                                        \
  __VA_OPT__(__KPIPE_ANNOTATE("cluster_dims", __KPIPE_UNBRACKET __VA_ARGS__))
