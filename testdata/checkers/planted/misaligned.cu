// launch: grid=1 block=1
// says: offset 4 of buffer `out`
__global__ void k(int *out) {
    *reinterpret_cast<int4 *>(out + 1) = make_int4(1, 2, 3, threadIdx.x); // <- misaligned
}
