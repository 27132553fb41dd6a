// The loops have no pragma, and one may end early. The tile still lives in registers.
// launch: grid=1 block=1
// args: 3, 20
// expect: out = [3, 6, 9, 12]
// ptx lacks: .local
__global__ void k(int *out, int rounds, int count) {
  int tile[48] = {};
  for (int round = 0; round < rounds; round++)
    for (int i = 0; i < 48; i++) tile[i] += (i + 1) / (out[100 + i + round] + 1);
  for (int i = 0; i < 48 && i != count; i++) out[i] = tile[i];
}
