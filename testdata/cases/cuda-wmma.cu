// launch: grid=1 block=32
// expect: out = [1, 33, 65, 97]
#include <mma.h>
using namespace nvcuda;

__global__ void k(int *out) {
  __shared__ __align__(32) half b[256];
  __shared__ __align__(32) float c[256];
  for (int i = threadIdx.x; i < 256; i += 32) b[i] = i % 16;
  __syncwarp();
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> twos;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> columns;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(twos, 2);
  wmma::fill_fragment(sum, 1);
  wmma::load_matrix_sync(columns, b, 16);
  wmma::mma_sync(sum, twos, columns, sum);
  wmma::store_matrix_sync(c, sum, 16, wmma::mem_row_major);
  __syncwarp();
  out[threadIdx.x] = c[threadIdx.x];
}
