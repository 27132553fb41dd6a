// Keeps the positive values, in order, in one pass. Each block waits for the count of the one before it.
constexpr int WARPS = 4;

// `chain[i]` is 0 until the first i + 1 blocks are counted, and then one more than their count.
__global__ void compact(const int *in, int *out, int n, unsigned *ticket, volatile unsigned *chain) {
    __shared__ unsigned turn, starts[WARPS];
    if (threadIdx.x == 0)
        turn = atomicAdd(ticket, 1);
    __syncthreads();
    int i = turn * blockDim.x + threadIdx.x, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int value = i < n ? in[i] : 0;
    unsigned kept = __ballot_sync(0xffffffff, value > 0);
    if (lane == 0)
        starts[warp] = __popc(kept);
    __syncthreads();
    if (threadIdx.x == 0) {
        unsigned next = 1;
        if (turn > 0)
            while ((next = chain[turn - 1]) == 0)
                __nanosleep(20);
        for (int w = 0; w < WARPS; w++) {
            unsigned count = starts[w];
            starts[w] = next - 1;
            next += count;
        }
        chain[turn] = next;
    }
    __syncthreads();
    if (value > 0)
        out[starts[warp] + __popc(kept & ((1u << lane) - 1))] = value;
}
