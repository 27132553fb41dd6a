// Two pointers into a struct parameter are compared.
// launch: grid=1 block=4
// args: [[10, 20, 30, 40]]
// expect: out = [10, 20, 30, 40]

struct Row { int a[4]; };

__device__ int unless_same(const int *p, const int *skip) { return p == skip ? 0 : *p; }

extern "C" __global__ void k(int *out, Row row) { out[threadIdx.x] = unless_same(&row.a[threadIdx.x], out); }
