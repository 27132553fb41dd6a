// 128-bit conversions both ways. 2^100 + 2^76 is a tie for float and rounds to even; one more rounds
// up.
// launch: grid=1 block=4
// expect: out = [0, 1, -1, -5]

extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  __int128 tie = ((__int128)(1 + t / 4) << 100) + ((__int128)1 << 76);
  float rounded = t == 2 ? (float)-(tie + 1) : (float)(unsigned __int128)(tie + t);
  out[t] = t == 3 ? (int)(__int128)(-2.75 - t) : (int)((__int128)rounded >> 77) % 2;
}
