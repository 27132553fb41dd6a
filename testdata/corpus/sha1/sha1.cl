// The SHA-1 digest of each 32-byte message.
uint swap_bytes(uint x) { return as_uint(as_uchar4(x).wzyx); }

kernel void sha1(global const uint *messages, global uint *digests, int n) {
    int id = get_global_id(0);
    if (id >= n)
        return;
    const uint start[5] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
    uint w[16] = {0};
    for (int i = 0; i < 8; i++)
        w[i] = swap_bytes(messages[id * 8 + i]);
    w[8] = 0x80000000;
    w[15] = 256;

    uint a = start[0], b = start[1], c = start[2], d = start[3], e = start[4];
#pragma unroll
    for (int t = 0; t < 80; t++) {
        if (t >= 16)
            w[t & 15] = rotate(w[(t - 3) & 15] ^ w[(t - 8) & 15] ^ w[(t - 14) & 15] ^ w[t & 15], 1u);
        uint mixed = t < 20   ? bitselect(d, c, b) + 0x5a827999
                     : t < 40 ? (b ^ c ^ d) + 0x6ed9eba1
                     : t < 60 ? bitselect(b, c, b ^ d) + 0x8f1bbcdc
                              : (b ^ c ^ d) + 0xca62c1d6;
        uint next = rotate(a, 5u) + mixed + e + w[t & 15];
        e = d, d = c, c = rotate(b, 30u), b = a, a = next;
    }
    const uint end[5] = {a, b, c, d, e};
    for (int i = 0; i < 5; i++)
        digests[id * 5 + i] = swap_bytes(start[i] + end[i]);
}
