#include "types.h"

kernel void saxpy(real a, global const real *x, global real *y) {
    size_t i = get_global_id(0);
    y[i] = a * x[i] + y[i];
}

kernel void negate(global real *y) {
    y[get_global_id(0)] *= -1;
}
