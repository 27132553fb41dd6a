// A kernel assigns to a __constant__ variable. The input has no meaning.
// launch: grid=1 block=4
// expect: error mentioning "gain"

__constant__ int gain[2];
extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  gain[t & 1] = 3; // <- constant-write
}
