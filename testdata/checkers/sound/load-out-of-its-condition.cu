// Only thread 0 reads `last`, but the compiler has all threads load it and then select.
// launch: grid=1 block=64
// expect: out = [7, 1, 2]
__global__ void k(int *out) {
    __shared__ int last;
    int value = threadIdx.x;
    if (threadIdx.x == out[100])
        last = out[101] + 7;
    __syncwarp();
    if (threadIdx.x == out[102])
        value += last;
    out[threadIdx.x] = value;
}
