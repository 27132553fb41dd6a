// Counts how often each key occurs. Each block builds an open-addressing table of its share, then looks it up.
constexpr unsigned SLOTS = 512;
constexpr unsigned long long EMPTY = ~0ull;

__device__ unsigned home(unsigned long long key) { return __umul64hi(key * 0x9e3779b97f4a7c15ull, SLOTS); }

__global__ void hash_table(const unsigned long long *keys, unsigned *repeats) {
    __shared__ unsigned long long table[SLOTS];
    __shared__ unsigned counts[SLOTS];
    for (unsigned i = threadIdx.x; i < SLOTS; i += blockDim.x) {
        table[i] = EMPTY;
        counts[i] = 0;
    }
    __syncthreads();
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long key = keys[id];
    unsigned slot = home(key);
    while (true) {
        unsigned long long found = atomicCAS(&table[slot], EMPTY, key);
        if (found == EMPTY || found == key)
            break;
        slot = (slot + 1) % SLOTS;
    }
    atomicAdd(&counts[slot], 1);
    __syncthreads();
    repeats[id] = counts[slot];
}
