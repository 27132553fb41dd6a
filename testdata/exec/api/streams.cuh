CASE(events_and_callbacks_order_streams) {
    cudaStream_t first, second;
    cudaEvent_t start, end, untimed;
    OK(cudaStreamCreate(&first));
    OK(cudaStreamCreateWithPriority(&second, cudaStreamNonBlocking, -1));
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&end));
    OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    int *number;
    OK(cudaMallocHost(&number, sizeof *number));
    *number = 0;

    OK(cudaEventRecord(start, first));
    append<<<1, 1, 0, first>>>(number, 1);
    OK(cudaEventRecord(untimed, first));
    OK(cudaStreamWaitEvent(second, untimed));
    OK(cudaLaunchHostFunc(second, [](void *it) { *(int *)it = *(int *)it * 10 + 2; }, number));
    append<<<1, 1, 0, second>>>(number, 3);
    auto add_status = [](cudaStream_t, cudaError_t status, void *it) { *(int *)it = *(int *)it * 10 + status; };
    OK(cudaStreamAddCallback(second, add_status, number, 0));
    OK(cudaEventRecord(end, second));
    OK(cudaEventSynchronize(end));
    EXPECT(*number == 1230);

    float elapsed;
    OK(cudaEventElapsedTime(&elapsed, start, end));
    EXPECT(elapsed > 0);
    FAILS(cudaEventElapsedTime(&elapsed, start, untimed), cudaErrorInvalidResourceHandle);
    int priority;
    OK(cudaStreamGetPriority(second, &priority));
    EXPECT(priority == -1);
}

__global__ void greet() { printf("kernel %d\n", 2); }

CASE(a_kernel_prints_when_the_host_waits) {
    greet<<<1, 1>>>();
    puts("host 1");
    OK(cudaDeviceSynchronize());
    puts("host 3");
}
