// launch: grid=2 block=64
// expect: out = [1, 0x03020100, 0x07060504]
__global__ void k(int *out) {
    if (threadIdx.x % 3 == 0)
        out[0] = 1;
    int id = blockIdx.x * 64 + threadIdx.x;
    reinterpret_cast<char *>(out + 1)[id] = id;
}
