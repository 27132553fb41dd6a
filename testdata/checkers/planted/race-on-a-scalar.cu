// launch: grid=1 block=64
// says: shared variable `scale`
__global__ void k(int *out) {
    __shared__ int scale;
    if (threadIdx.x == out[100])
        scale = out[101] + 7; // <- race
    out[threadIdx.x] = threadIdx.x * scale; // <- race
}
