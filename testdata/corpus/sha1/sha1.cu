// The SHA-1 digest of each 32-byte message.
__device__ __forceinline__ unsigned rotate(unsigned x, int by) { return __funnelshift_l(x, x, by); }
__device__ __forceinline__ unsigned swap_bytes(unsigned x) { return __byte_perm(x, 0, 0x0123); }

__global__ void sha1(const unsigned *messages, unsigned *digests, int n) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= n)
        return;
    const unsigned start[5] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
    unsigned w[16] = {};
    for (int i = 0; i < 8; i++)
        w[i] = swap_bytes(messages[id * 8 + i]);
    w[8] = 0x80000000;
    w[15] = 256;

    unsigned a = start[0], b = start[1], c = start[2], d = start[3], e = start[4];
#pragma unroll
    for (int t = 0; t < 80; t++) {
        if (t >= 16)
            w[t & 15] = rotate(w[(t - 3) & 15] ^ w[(t - 8) & 15] ^ w[(t - 14) & 15] ^ w[t & 15], 1);
        unsigned mixed = t < 20   ? ((b & c) | (~b & d)) + 0x5a827999
                         : t < 40 ? (b ^ c ^ d) + 0x6ed9eba1
                         : t < 60 ? ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc
                                  : (b ^ c ^ d) + 0xca62c1d6;
        unsigned next = rotate(a, 5) + mixed + e + w[t & 15];
        e = d, d = c, c = rotate(b, 30), b = a, a = next;
    }
    const unsigned end[5] = {a, b, c, d, e};
    for (int i = 0; i < 5; i++)
        digests[id * 5 + i] = swap_bytes(start[i] + end[i]);
}
