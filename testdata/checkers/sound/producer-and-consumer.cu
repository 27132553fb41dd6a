// launch: grid=1 block=96
// expect: out = [99, 96]
__global__ void k(int *out) {
    __shared__ int slot[32];
    int lane = threadIdx.x % 32;
    for (int round = 1; round <= 3 && threadIdx.x < 64; round++) {
        if (threadIdx.x >= 32) {
            slot[lane] = lane + round;
            asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            out[lane] += slot[31 - lane];
            asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    }
}
