// A function of the user's keeps its memory order and scope, even with a name like those of clang's atomics.
// launch: grid=1 block=1
// expect: out = [1, 2, 3]
// ptx has: st.release.sys
// ptx has: ld.acquire.sys
// ptx has: atom.relaxed.gpu

__device__ void __myAtomicPublish(int *flag) { __atomic_store_n(flag, 1, __ATOMIC_RELEASE); }
namespace mine {
__device__ int __iAtomicAdd(int *flag, int more) { return __atomic_load_n(flag, __ATOMIC_ACQUIRE) + more; }
}

extern "C" __global__ void k(int *out) {
  __myAtomicPublish(out);
  out[1] = mine::__iAtomicAdd(out, 1);
  atomicCAS(out + 2, 0, 3);
}
