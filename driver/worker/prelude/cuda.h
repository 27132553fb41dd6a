// What nvcc gives every CUDA file without an #include.
#pragma once

#include <__clang_cuda_runtime_wrapper.h>
