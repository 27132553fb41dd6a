// The old __ballot function, in a warp with only four threads: lanes 1 and 3 vote yes.
// launch: grid=1 block=4
// expect: out = [10, 10, 10, 10]
// stock: ptxas: Instruction 'vote' without '.sync' is not supported on .target sm_70 and higher from PTX ISA version 6.4

extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  out[t] = __ballot(t & 1); // <- warp-sync
}
