"""A kernel's own tests: sizes around the edges of a warp and of a block, against NumPy, with the race checker on."""

import numpy as np
import pytest

import kpipe

SOURCE = """
template <typename T> __global__ void row_sums(const T *matrix, T *sums, int columns) {
  __shared__ T partial[BLOCK];
  T sum = 0;
  for (int i = threadIdx.x; i < columns; i += BLOCK) sum += matrix[blockIdx.x * columns + i];
  partial[threadIdx.x] = sum;
  for (int half = BLOCK / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}
"""
BLOCK = 64


@pytest.fixture(scope="module")
def module() -> kpipe.Module:
    return kpipe.compile(SOURCE, language="cuda", flags=[f"-DBLOCK={BLOCK}"])


@pytest.mark.parametrize("columns", [1, 31, 32, 33, 64, 65, 1000])
@pytest.mark.parametrize(("ctype", "dtype"), [("int", "int32"), ("float", "float32"), ("double", "float64")])
def test_row_sums(module: kpipe.Module, ctype: str, dtype: str, columns: int) -> None:
    matrix = np.random.default_rng(columns).uniform(0, 100, (3, columns)).astype(dtype)
    sums = np.zeros(3, dtype)
    module[f"row_sums<{ctype}>"].launch(matrix, sums, columns, grid=3, block=BLOCK, check="races")
    np.testing.assert_allclose(sums, matrix.sum(axis=1), rtol=1e-5)
