// Loads the file that is named, as numba and PyCUDA load cubins, and launches its kernel on a cooperative grid.
#include <cuda.h>
#include <stdio.h>

#define TRY(call) \
    if ((status = (call))) return status

int main(int count, char **arguments) {
    CUresult status;
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr out;
    int seen[4];
    void *params[] = {&out};
    TRY(cuInit(0));
    TRY(cuDevicePrimaryCtxRetain(&context, 0));
    TRY(cuCtxSetCurrent(context));
    TRY(cuModuleLoad(&module, arguments[1]));
    TRY(cuModuleGetFunction(&kernel, module, "count_blocks"));
    TRY(cuMemAlloc(&out, sizeof seen));
    TRY(cuMemsetD32(out, 0, 4));
    TRY(cuLaunchCooperativeKernel(kernel, 3, 1, 1, 1, 1, 1, 0, 0, params));
    TRY(cuMemcpyDtoH(seen, out, sizeof seen));
    printf("%d %d %d\n", seen[1], seen[2], seen[3]);
}
