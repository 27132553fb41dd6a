kernel void fill(global int *x, int value) { x[get_global_id(0)] = value; }
