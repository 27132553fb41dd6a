// launch: grid=2 block=1
// says: of block (0, 0, 0)
__global__ void k(int *out) {
    if (blockIdx.x == 0) {
        out[1] = 7; // <- race
        __threadfence_block();
        atomicExch(out, 1);
    } else {
        while (atomicAdd(out, 0) == 0) {}
        atomicAdd(&out[2], out[1]); // <- race
    }
}
