// A radix-2 Fourier transform of each row of 128 complex numbers, one butterfly a thread.
constexpr int BITS = 7, POINTS = 1 << BITS;

__device__ float2 operator+(float2 a, float2 b) { return {a.x + b.x, a.y + b.y}; }
__device__ float2 operator-(float2 a, float2 b) { return {a.x - b.x, a.y - b.y}; }
__device__ float2 operator*(float2 a, float2 b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }

__global__ void fft(const float2 *in, float2 *out) {
    __shared__ float2 row[POINTS];
    for (unsigned i = threadIdx.x; i < POINTS; i += blockDim.x)
        row[__brev(i) >> (32 - BITS)] = in[blockIdx.x * POINTS + i];
    for (int span = 1; span < POINTS; span *= 2) {
        __syncthreads();
        int step = threadIdx.x % span, low = 2 * threadIdx.x - step;
        float2 twiddle;
        sincosf(-3.14159265358979f * step / span, &twiddle.y, &twiddle.x);
        float2 even = row[low], odd = row[low + span] * twiddle;
        row[low] = even + odd;
        row[low + span] = even - odd;
    }
    __syncthreads();
    for (unsigned i = threadIdx.x; i < POINTS; i += blockDim.x)
        out[blockIdx.x * POINTS + i] = row[i];
}
