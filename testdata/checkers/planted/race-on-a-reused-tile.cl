// launch: global=64 local=64
// args: 3
// says: shared variable `tile`
kernel void k(global int *out, int rounds) {
    local int tile[64];
    int id = get_local_id(0), sum = 0;
#pragma nounroll
    for (int round = 0; round < rounds; round++) {
        tile[id] = id + round; // <- race
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += tile[63 - id]; // <- race
    }
    out[id] = sum;
}
