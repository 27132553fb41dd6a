// launch: grid=2 block=1
__global__ void k(int *out) {
    while (atomicCAS(out, 0, 1) != 0) {}
    out[1] += 1; // <- race
    atomicExch(out, 0);
}
