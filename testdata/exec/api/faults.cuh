// Each of these exits with 0, and `kpipe exec` must fail it.

__global__ void store(int *values, int index) {
    values[index + threadIdx.x] = 1;  // the store
}

CASE(fault_overrun_is_sticky_until_a_reset) {
    int *values = on_device<int>(4);
    store<<<1, 3>>>(values, 2);
    OK(cudaGetLastError());
    FAILS(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    FAILS(cudaMalloc(&values, 4), cudaErrorIllegalAddress);
    for (int time = 0; time < 2; time++) FAILS(cudaGetLastError(), cudaErrorIllegalAddress);
    OK(cudaDeviceReset());
    store<<<1, 4>>>(on_device<int>(4), 0);
    OK(cudaDeviceSynchronize());
}

CASE(fault_use_after_free) {
    int *values = on_device<int>(4);
    cudaFree(values);
    on_device<int>(4);
    store<<<1, 1>>>(values, 0);
}

CASE(fault_copy_after_free) {
    int *values = on_device<int>(4), host;
    cudaFree(values);
    FAILS(cudaMemcpy(&host, values, 4, cudaMemcpyDefault), cudaErrorInvalidValue);
}

CASE(fault_double_free) {
    int *values = on_device<int>(4);
    cudaFree(values);
    FAILS(cudaFree(values), cudaErrorInvalidValue);
}

CASE(fault_host_pointer) {
    std::vector<int> values(4);
    store<<<1, 1>>>(values.data(), 0);
}

CASE(fault_race_in_a_loop) {
    int *number = on_device<int>(1);
    for (int time = 0; time < 3; time++) append<<<2, 1>>>(number, 1);
    OK(cudaDeviceSynchronize());
}

CASE(fault_leak) {
    // A destructor that runs after `main` still frees in time.
    static struct Owner {
        int *values = nullptr;
        ~Owner() { cudaFree(values); }
    } owner;
    owner.values = on_device<int>(1);
    on_device<char>(123);
}
