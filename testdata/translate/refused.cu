// Each kernel but `fine` is refused, at the line that says what for.
#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <mma.h>

__global__ void fine(int *out) { *out = 1; }

__device__ int lane() {
    int id;
    asm("mov.u32 %0, %%laneid;" : "=r"(id)); // refused: inline PTX
    return id;
}
__global__ void assembly(int *out) { *out = lane(); }

__global__ void tensor(const half *in) {
    nvcuda::wmma::fragment<nvcuda::wmma::matrix_a, 16, 16, 16, half, nvcuda::wmma::row_major> a;
    nvcuda::wmma::load_matrix_sync(a, in, 16); // refused: the function `__hmma_m16n16k16_ld_a`
}

__global__ void either(int *out) {
    __shared__ int tile[32];
    int *chosen = threadIdx.x ? out : tile; // refused: a pointer that must point both to global and to shared memory
    *chosen = 1;
}

__global__ void forged(unsigned long long address) {
    *(int *)address = 1; // refused: a pointer that is made from an integer of unknown origin
}

__global__ void punned(int *out) {
    __shared__ int value;
    int *pointer = &value, *copy;
    memcpy(&copy, &pointer, sizeof copy); // refused: a pointer that must point both to global and to shared memory
    *out = *copy;
}

__device__ int sum(int n) { return n ? n + sum(n - 1) : 0; } // refused: recursion
__global__ void recursive(int *out) { *out = sum(*out); }

__device__ int (*hook)(int);
__global__ void indirect(int *out) { *out = hook(1); } // refused: a call through a pointer

struct Bits { int low : 3; }; // refused: a bit-field
__global__ void bits(Bits *out) { out->low = 1; }

struct Shape { __device__ virtual int area() { return 1; } };
__global__ void dispatch(Shape *shape, int *out) { *out = shape->area(); } // refused: a class with virtual functions or bases

struct Guard { int *count; __device__ ~Guard() { ++*count; } };
__global__ void guarded(int *out) {
    Guard guard{out}; // refused: a destructor that does something
}

struct Cursor {
    int items[4], *next;
    __device__ Cursor() : next(items) {} // refused: a constructor that may keep a pointer to its own object
};
__global__ void moved(int *out) { Cursor cursor; *cursor.next = 1; *out = cursor.items[0]; }

__global__ void table(float **rows) { **rows = 1; } // refused: a kernel's parameter that points to pointers

__device__ float *target;
__global__ void aimed() { *target = 1; } // refused: a `__device__` or `__constant__` variable that holds a pointer

__global__ void heap(int **out_of_reach) { delete *out_of_reach; } // refused: `new` or `delete`

__global__ void wide(long long *out) { *out = (__int128)*out * *out >> 64; } // refused: the type `__int128`

__global__ void rounded(float *out) { *out = __fadd_rz(*out, 1e-9f); } // refused: the function `__nv_fadd_rz`

__global__ void everywhere() { cooperative_groups::this_grid().sync(); } // refused: this use of a cooperative group
