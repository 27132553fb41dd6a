// The allocations wrap round the heap, so later blocks get the memory of earlier ones.
// launch: grid=40 block=1
// expect: out = [780]
__global__ void k(int *out) {
    int *scratch = static_cast<int *>(malloc(1 << 18));
    scratch[out[1]] = blockIdx.x;
    atomicAdd(out, scratch[out[2]]);
    free(scratch);
}
