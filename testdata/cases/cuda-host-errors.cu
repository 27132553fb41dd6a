// launch: grid=1 block=1
// kernel: k
// expect: out = [7]
#include <omp.h>
#include <vector>

template <int N> __global__ void k(int *out) { out[0] = N; }

struct Runner {
  void check(float x) { undeclared(isfinite(x)); }
};

int main() {
  unknown_t *handle = (unknown_t *)make_handle<3>();
  std::vector<int> sizes(omp_get_max_threads());
  auto report = [&] { return missing(sizes); };
#pragma omp parallel for
  for (int i = 0; i < 2; i++) k<7><<<min(i, 4), max(1u, 2)>>>(nullptr);
}
