// launch: grid=1 block=32
// says: thread (16, 0, 0)
__global__ void k(int *out) {
    int first = __shfl_sync(0xffff, threadIdx.x, 0); // <- sync-mask
    out[threadIdx.x] = first;
}
