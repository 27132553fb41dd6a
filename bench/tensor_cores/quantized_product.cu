// One instance of ggml's product of quantized matrices, as it stands.
#include "mmq.cuh"

void *instance = (void *)mul_mat_q<GGML_TYPE_Q8_0, 32, false>;
