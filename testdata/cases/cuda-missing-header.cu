// launch: grid=1 block=1
// expect: error mentioning "cudnn_ops.h"
#include "cudnn_ops.h" // <- source-error
__global__ void k(int *out) {}
