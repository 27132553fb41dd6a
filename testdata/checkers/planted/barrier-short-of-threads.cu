// launch: grid=1 block=64
// says: has 64 of its 96 threads
__global__ void k(int *out) {
    asm volatile("bar.sync 1, 96;" ::: "memory"); // <- barrier
    out[threadIdx.x] = 1;
}
