// launch: grid=2 block=32
// expect: out = [64, 31, 1]
#include <cuda/atomic>

__global__ void k(int *out) {
  cuda::atomic_ref<int, cuda::thread_scope_device>(out[0]).fetch_add(1, cuda::memory_order_relaxed);
  cuda::atomic_ref<int>(out[1]).fetch_max(threadIdx.x);
  int zero = 0;
  cuda::atomic_ref<int>(out[2]).compare_exchange_strong(zero, 1);
}
