// Softmax of each row, one group a row.
#define GROUP 64

kernel void softmax(global const float *in, global float *out, int cols) {
    local float tops[GROUP], sums[GROUP];
    int id = get_local_id(0);
    in += get_group_id(0) * cols;
    out += get_group_id(0) * cols;
    float top = -MAXFLOAT, sum = 0.0f;
    for (int i = id; i < cols; i += GROUP)
        top = fmax(top, in[i]);
    for (int i = id; i < cols; i += GROUP)
        sum += exp(in[i] - top);
    tops[id] = top;
    sums[id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = GROUP / 2; stride > 0; stride /= 2) {
        if (id < stride) {
            top = fmax(tops[id], tops[id + stride]);
            sums[id] = sums[id] * exp(tops[id] - top) + sums[id + stride] * exp(tops[id + stride] - top);
            tops[id] = top;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = id; i < cols; i += GROUP)
        out[i] = exp(in[i] - tops[0]) / sums[0];
}
