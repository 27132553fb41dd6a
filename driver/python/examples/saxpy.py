import numpy as np

import kpipe

module = kpipe.compile(
    """__global__ void saxpy(float a, const float *x, float *y) {
      y[threadIdx.x] += a * x[threadIdx.x];
    }""",
    language="cuda",
)
x, y = np.arange(8, dtype=np.float32), np.zeros(8, np.float32)
module["saxpy"].launch(2.0, x[4:], y[4:], grid=1, block=4)
assert y.tolist() == [0, 0, 0, 0, 8, 10, 12, 14]
