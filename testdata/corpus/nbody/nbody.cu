// The acceleration of each body, and its potential in w. A body's w is its mass.
__global__ void nbody(const float4 *bodies, float4 *out, int n, float softening) {
    extern __shared__ float4 tile[];
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    float4 me = bodies[id], sum = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
    for (int start = 0; start < n; start += blockDim.x) {
        tile[threadIdx.x] = bodies[start + threadIdx.x];
        __syncthreads();
#pragma unroll 4
        for (int j = 0; j < blockDim.x; j++) {
            float4 other = tile[j];
            float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
            float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + softening);
            float pull = other.w * inverse * inverse * inverse;
            sum.x += dx * pull;
            sum.y += dy * pull;
            sum.z += dz * pull;
            sum.w -= other.w * inverse;
        }
        __syncthreads();
    }
    out[id] = sum;
}
