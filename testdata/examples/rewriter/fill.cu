template <class T> __global__ void fill(T *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    out += i;
    *out = 100 * gridDim.x + blockIdx.x;
}

void launch(int *out) { fill<<<4, 2>>>(out, 7); }
