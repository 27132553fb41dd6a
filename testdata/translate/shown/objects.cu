// Classes, references and lambdas.
namespace geometry {
struct Point {
    float3 at;
    // The square of the distance from the origin.
    __device__ float norm() const { return at.x * at.x + at.y * at.y + at.z * at.z; }
    __device__ void scale(float by) {
        at = make_float3(at.x * by, at.y * by, at.z * by);
    }
};
}

template <class T> __device__ void order(T &low, T &high) {
    if (high < low) {
        T old = low;
        low = high;
        high = old;
    }
}

__global__ void shrink(geometry::Point *points, float *bounds, unsigned *seen, float limit) {
    auto &point = points[threadIdx.x];
    auto is_far = [limit](float norm) {
        return norm > limit; // Not NaN.
    };
    float norm = point.norm();
    if (is_far(norm))
        point.scale(rsqrtf(norm));
    order(bounds[threadIdx.x], norm);
    order(norm, limit);
    atomicOr(seen, 1u << threadIdx.x);
}
