// A CUDA kernel with -g and a function inlined from a header keeps its lines in the PTX.
// launch: grid=1 block=4
// flags: -g
// ptx has: .loc
// ptx has: sqrt.rn
// ptx has: misc-lineinfo.cu
// expect: out = [1, 2, 3, 4]

extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  out[t] = sqrtf((t + 1) * (t + 1));
}
