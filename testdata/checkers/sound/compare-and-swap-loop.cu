// The first plain load is only a guess, which the atomic checks.
// launch: grid=3 block=64
// expect: out = [191]
__global__ void k(int *out) {
    int mine = blockIdx.x * 64 + threadIdx.x, old = *out;
    while (old < mine) {
        int seen = atomicCAS(out, old, mine);
        old = seen == old ? mine : seen;
    }
}
