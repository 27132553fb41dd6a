// launch: grid=1 block=32
// says: asynchronous copy
__global__ void k(int *out) {
    __shared__ int tile[32];
    unsigned to = __cvta_generic_to_shared(&tile[threadIdx.x]);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(out) : "memory"); // <- race
    asm volatile("cp.async.commit_group;" ::: "memory");
    asm volatile("cp.async.wait_group 1;" ::: "memory");
    __syncthreads();
    out[1 + threadIdx.x] = tile[threadIdx.x]; // <- race
}
