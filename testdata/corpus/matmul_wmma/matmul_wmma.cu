// C = alpha A B + beta C on tensor cores, one 16x16 tile a warp. B is column-major.
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda;

__global__ void matmul_wmma(const half *a, const half *b, float *c, int m, int n, int k, float alpha, float beta) {
    int row = (blockIdx.y * blockDim.y + threadIdx.y) * 16;
    int col = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize * 16;
    if (row >= m || col >= n)
        return;

    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a_part;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> b_part;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum, old;
    wmma::fill_fragment(sum, 0.0f);
    for (int i = 0; i < k; i += 16) {
        wmma::load_matrix_sync(a_part, a + row * k + i, k);
        wmma::load_matrix_sync(b_part, b + col * k + i, k);
        wmma::mma_sync(sum, a_part, b_part, sum);
    }
    wmma::load_matrix_sync(old, c + row * n + col, n, wmma::mem_row_major);
    for (int i = 0; i < old.num_elements; i++)
        old.x[i] = alpha * sum.x[i] + beta * old.x[i];
    wmma::store_matrix_sync(c + row * n + col, old, n, wmma::mem_row_major);
}
