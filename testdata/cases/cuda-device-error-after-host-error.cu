// launch: grid=1 block=1
// expect: error mentioning "second"
void host() { first(); }
__host__ __device__ int both() { return second(); } // <- source-error
void host_again() { third(); }
__global__ void k(int *out) { out[0] = both(); }
