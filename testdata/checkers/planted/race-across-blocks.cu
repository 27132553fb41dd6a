// launch: grid=40 block=1
// says: block (37, 0, 0)
// says: of block (2, 0, 0)
// says: offset 8 of buffer `out`
__global__ void k(int *out) {
    out[blockIdx.x == 37 ? 2 : blockIdx.x] = blockIdx.x; // <- race
}
