#define SQUARE(x) ((x) * (x))

// vectors: float_add=6 float_mul=4 float_div=3 integer_ops=8 comparisons=4
kernel void vectors(global float4 *v, global float3 *w, global int8 *n, float s) {
    v[0] = v[1] * s + v[2];
    v[3].xy += v[4].zw;
    w[0] /= s;
    n[0] = n[1] ^ n[2];
    n[3].lo = v[0] < v[1];
}

// The argument is expanded twice.
// macros: float_add=2 float_mul=1
kernel void macros(global float *x) { x[0] = SQUARE(x[1] + x[2]); }

float blend(float a, float b, float t);
float twice(float a, float b) { return blend(a, b, 0.25f) * blend(b, a, 0.5f); }
float blend(float a, float b, float t) { return a + t * (b - a); }
float unused(float a) { return a / 3; }

// helper_called_twice: float_add=4 float_mul=3 float_div=0
kernel void helper_called_twice(global float *x) { x[0] = twice(x[1], x[2]); }
