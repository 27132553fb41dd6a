// saxpy: float_add=1 float_mul=1 float_add_f32=1 builtin_calls=1 comparisons=1 branches=1 integer_ops=0
kernel void saxpy(float a, global const float *x, global float *y, int n) {
    int i = get_global_id(0);
    if (i < n)
        y[i] = a * x[i] + y[i];
}

// assignments: float_add=3 float_mul=1 float_div=1 integer_ops=3 loops=1
kernel void assignments(global float *x, int n) {
    for (int i = 0; i < n; i++) {
        x[i] += 1.0f;
        x[i] -= -x[i << 1];
        x[i] *= x[~i];
        x[i] /= 3.0f;
        x[i]++;
    }
}

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
// An operand of higher precision widens the operation, and `sizeof` evaluates nothing.
// precisions: float_add=3 float_add_f16=1 float_add_f32=1 float_add_f64=1 float_mul=1 float_mul_f64=1 integer_ops=0
kernel void precisions(global half *h, global float *f, global double *d, global int *n) {
    h[0] = h[1] + h[2];
    f[0] += d[0];
    *n += f[1];
    d[1] = f[2] * 0.1;
    n[1] = sizeof(f[0] * f[1]);
}

// builtins: float_add=0 float_mul=0 builtin_calls=4 barriers=1 branches=2 loops=2
kernel void builtins(global float *x, global const float4 *v, int n) {
    while (x[0] < 4)
        x[0] = n ? fma(x[0], x[1], x[2]) : exp(x[0]);
    barrier(CLK_GLOBAL_MEM_FENCE);
    do {
        switch (n) {
        case 1 + 1: x[1] = dot(v[0], v[1]);
        }
    } while (0);
}
