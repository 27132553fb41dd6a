// The limit on registers may depend on a template's argument, and stand on a declaration.
// launch: grid=1 block=1
// kernel: k<20>
// expect: out = [20]
// ptx has: .maxnreg 40

template <int N> __global__ void __maxnreg__(2 * N) k(int *out);
template <int N> __global__ void k(int *out) { *out = N; }
