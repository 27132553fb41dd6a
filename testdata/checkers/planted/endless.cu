// launch: grid=1 block=1
// says: 2000000 steps
__global__ void k(volatile int *out) {
    while (out[0] == 0) {} // <- step-limit
}
