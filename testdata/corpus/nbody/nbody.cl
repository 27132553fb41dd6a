// The acceleration of each body, and its potential in w. A body's w is its mass.
kernel void nbody(global const float4 *bodies, global float4 *out, int n, float softening, local float4 *tile) {
    float4 me = bodies[get_global_id(0)], sum = 0.0f;
    int size = get_local_size(0);
    for (int start = 0; start < n; start += size) {
        tile[get_local_id(0)] = bodies[start + get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < size; j++) {
            float4 other = tile[j];
            float3 d = other.xyz - me.xyz;
            float inverse = rsqrt(dot(d, d) + softening);
            sum += (float4)(d * inverse * inverse, -1.0f) * other.w * inverse;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sum;
}
