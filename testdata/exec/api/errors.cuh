CASE(an_error_is_the_last_until_it_is_read) {
    void *pointer;
    FAILS(cudaMalloc(&pointer, size_t(1) << 50), cudaErrorMemoryAllocation);
    OK(cudaDeviceSynchronize());
    FAILS(cudaPeekAtLastError(), cudaErrorMemoryAllocation);
    FAILS(cudaGetLastError(), cudaErrorMemoryAllocation);
    OK(cudaGetLastError());
    EXPECT(!strcmp(cudaGetErrorName(cudaErrorMemoryAllocation), "cudaErrorMemoryAllocation"));
    EXPECT(!strcmp(cudaGetErrorString(cudaError_t(12345)), "unrecognized error code"));
}

CASE(bad_arguments_get_their_statuses) {
    int *values = on_device<int>(4), host[8];
    FAILS(cudaSetDevice(1), cudaErrorInvalidDevice);
    FAILS(cudaMalloc(nullptr, 4), cudaErrorInvalidValue);
    FAILS(cudaMemcpy(host, values, 4, cudaMemcpyKind(7)), cudaErrorInvalidMemcpyDirection);
    FAILS(cudaMemcpy(host, values, sizeof host, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    FAILS(cudaFree(host), cudaErrorInvalidValue);
    OK(cudaFree(nullptr));
    add_index<<<1, 2048>>>(values);
    FAILS(cudaGetLastError(), cudaErrorInvalidConfiguration);
    add_index<<<1, 4, 64 << 10>>>(values);
    FAILS(cudaGetLastError(), cudaErrorInvalidValue);
    OK(cudaFuncSetAttribute(add_index, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 << 10));
    add_index<<<1, 4, 64 << 10>>>(values);
    OK(cudaGetLastError());
    FAILS(cudaLaunchKernel((void *)exit, 1, 1, nullptr), cudaErrorInvalidDeviceFunction);
    cudaEvent_t event;
    OK(cudaEventCreate(&event));
    OK(cudaEventDestroy(event));
    FAILS(cudaEventRecord(event), cudaErrorInvalidResourceHandle);
}

CASE(a_free_after_a_reset_is_only_refused) {
    int *values = on_device<int>(4);
    OK(cudaDeviceReset());
    FAILS(cudaFree(values), cudaErrorInvalidValue);
}

CASE(an_unsupported_call_says_so) {
    cudaIpcMemHandle_t handle;
    for (int time = 0; time < 2; time++) FAILS(cudaIpcGetMemHandle(&handle, on_device<int>(1)), cudaErrorNotSupported);
    FAILS(cudaGetLastError(), cudaErrorNotSupported);
}
