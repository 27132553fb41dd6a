// launch: grid=1 block=1
// expect: out = [41]
// ptx has: .attribute(.managed)
__managed__ int start = 40;
__global__ void k(int *out) { *out = ++start; }
