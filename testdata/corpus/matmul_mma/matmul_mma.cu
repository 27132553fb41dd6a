// C = A B in bf16 with cp.async double buffering, ldmatrix and mma. B is column-major.
// A block of two warps makes a 32x16 tile.
constexpr int STEP = 16, PITCH = STEP + 8;
using bf16_bits = unsigned short;

__device__ __forceinline__ unsigned shared_address(const void *pointer) {
    return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

__device__ __forceinline__ void copy_16_bytes(void *to, const void *from) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)), "l"(from) : "memory");
}

__device__ __forceinline__ void load_16x16(unsigned (&part)[4], const bf16_bits *row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(part[0]), "=r"(part[1]), "=r"(part[2]), "=r"(part[3])
                 : "r"(shared_address(row))
                 : "memory");
}

__global__ void __launch_bounds__(64) matmul_mma(const bf16_bits *a, const bf16_bits *b, float *c, int n, int k) {
    __shared__ __align__(16) bf16_bits a_tile[2][32][PITCH];
    __shared__ __align__(16) bf16_bits b_tile[2][16][PITCH];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    a += blockIdx.y * 32 * k;
    b += blockIdx.x * 16 * k;

    auto fetch = [&](int stage, int start) {
        int row = threadIdx.x / 2, col = threadIdx.x % 2 * 8;
        if (start < k) {
            copy_16_bytes(&a_tile[stage][row][col], a + row * k + start + col);
            if (row < 16)
                copy_16_bytes(&b_tile[stage][row][col], b + row * k + start + col);
        }
        asm volatile("cp.async.commit_group;" ::: "memory");
    };

    float sum[2][4] = {};
    fetch(0, 0);
    for (int start = 0, stage = 0; start < k; start += STEP, stage ^= 1) {
        fetch(stage ^ 1, start + STEP);
        asm volatile("cp.async.wait_group 1;" ::: "memory");
        __syncthreads();
        unsigned x[4], y[4];
        load_16x16(x, &a_tile[stage][warp * 16 + lane % 16][lane / 16 * 8]);
        load_16x16(y, &b_tile[stage][lane % 16][lane / 16 * 8]);
#pragma unroll
        for (int j = 0; j < 2; j++)
            asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
                         "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                         : "+f"(sum[j][0]), "+f"(sum[j][1]), "+f"(sum[j][2]), "+f"(sum[j][3])
                         : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[j]), "r"(y[j + 2]));
        __syncthreads();
    }

    c += (blockIdx.y * 32 + warp * 16 + lane / 4) * n + blockIdx.x * 16 + lane % 4 * 2;
    for (int j = 0; j < 2; j++) {
        *reinterpret_cast<float2 *>(c + j * 8) = make_float2(sum[j][0], sum[j][1]);
        *reinterpret_cast<float2 *>(c + j * 8 + 8 * n) = make_float2(sum[j][2], sum[j][3]);
    }
}
