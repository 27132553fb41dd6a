// launch: grid=1 block=2 shared=8
// args: [4, 5]
// expect: out = [12, 11, 9, 1]
// prints: thread 1
// ptx has: .maxntid 64
struct Pair { int a, b; };
__managed__ int start = 11;

__global__ void __launch_bounds__(64, 2) k(int *out, const __grid_constant__ Pair pair) {
  extern __shared__ int staged[];
  auto index = threadIdx;
  register int t = index.x;
  assert(t < 2);
  staged[t] = start + t;
  __syncthreads();
  out[t] = staged[1 - t];
  out[2] = (&pair.a)[t] + (&pair.a)[1 - t];
#if defined(__NVCC__) && defined(__CUDACC__) && __CUDACC_VER_MAJOR__ >= 12 && __CUDA_ARCH__ == 900
  out[3] = 1;
#endif
  if (t) printf("thread %d\n", t);
}
