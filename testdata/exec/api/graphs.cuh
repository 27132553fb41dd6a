CASE(a_capture_forks_joins_and_runs_only_when_launched) {
    cudaStream_t main, side;
    cudaEvent_t fork, join;
    OK(cudaStreamCreate(&main));
    OK(cudaStreamCreate(&side));
    OK(cudaEventCreate(&fork));
    OK(cudaEventCreate(&join));
    int *number = on_device<int>(1), *scratch;
    auto capture = [&](int digit) {
        cudaGraph_t graph;
        OK(cudaStreamBeginCapture(main, cudaStreamCaptureModeGlobal));
        OK(cudaMallocAsync(&scratch, 4, main));
        OK(cudaMemcpyAsync(scratch, number, 4, cudaMemcpyDeviceToDevice, main));
        OK(cudaEventRecord(fork, main));
        OK(cudaStreamWaitEvent(side, fork));
        append<<<1, 1, 0, side>>>(scratch, digit);
        OK(cudaEventRecord(join, side));
        OK(cudaStreamWaitEvent(main, join));
        OK(cudaMemcpyAsync(number, scratch, 4, cudaMemcpyDeviceToDevice, main));
        OK(cudaFreeAsync(scratch, main));
        OK(cudaStreamEndCapture(main, &graph));
        return graph;
    };
    cudaGraph_t graph = capture(4);
    size_t nodes;
    OK(cudaGraphGetNodes(graph, nullptr, &nodes));
    EXPECT(nodes == 5 && fetch(number, 1)[0] == 0);

    cudaGraphExec_t instance;
    OK(cudaGraphInstantiate(&instance, graph));
    OK(cudaGraphLaunch(instance, main));
    OK(cudaGraphLaunch(instance, main));
    cudaGraphExecUpdateResultInfo result;
    OK(cudaGraphExecUpdate(instance, capture(7), &result));
    OK(cudaGraphLaunch(instance, main));
    EXPECT(fetch(number, 1)[0] == 447);
}

CASE(a_capture_refuses_what_a_graph_cannot_hold) {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaStreamCaptureStatus status;
    OK(cudaStreamCreate(&stream));
    FAILS(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal), cudaErrorStreamCaptureUnsupported);
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    FAILS(cudaStreamSynchronize(stream), cudaErrorStreamCaptureUnsupported);
    OK(cudaStreamIsCapturing(stream, &status));
    EXPECT(status == cudaStreamCaptureStatusInvalidated);
    FAILS(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
    EXPECT(graph == nullptr);
    OK(cudaStreamSynchronize(stream));
}

CASE(an_instance_keeps_a_user_object_alive) {
    int destroyed = 0;
    cudaUserObject_t object;
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    OK(cudaUserObjectCreate(&object, &destroyed, [](void *it) { ++*(int *)it; }, 1, cudaUserObjectNoDestructorSync));
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
    OK(cudaGraphInstantiate(&instance, graph));
    OK(cudaGraphDestroy(graph));
    EXPECT(destroyed == 0);
    OK(cudaGraphExecDestroy(instance));
    EXPECT(destroyed == 1);
}

CASE(nodes_run_in_the_order_of_their_edges) {
    int *number = on_device<int>(1), digit = 2, result;
    void *arguments[] = {&number, &digit};
    cudaKernelNodeParams kernel = {(void *)append, dim3(1), dim3(1), 0, arguments, nullptr};
    cudaMemsetParams fill = {number, 0, 9, 4, 1, 1};
    cudaGraph_t graph;
    cudaGraphNode_t second, first, filled, copied;
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddKernelNode(&second, graph, nullptr, 0, &kernel));
    OK(cudaGraphAddMemcpyNode1D(&copied, graph, &second, 1, &result, number, 4, cudaMemcpyDeviceToHost));
    OK(cudaGraphAddMemsetNode(&filled, graph, nullptr, 0, &fill));
    digit = 1;
    OK(cudaGraphAddKernelNode(&first, graph, &filled, 1, &kernel));
    OK(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));

    cudaGraphExec_t instance;
    OK(cudaGraphInstantiate(&instance, graph));
    OK(cudaGraphLaunch(instance, 0));
    OK(cudaDeviceSynchronize());
    EXPECT(result == 912);

    cudaKernelNodeParams read;
    OK(cudaGraphKernelNodeGetParams(second, &read));
    EXPECT(read.func == (void *)append && *(int *)read.kernelParams[1] == 2);
    digit = 5;
    OK(cudaGraphExecKernelNodeSetParams(instance, second, &kernel));
    OK(cudaGraphNodeSetEnabled(instance, first, 0));
    OK(cudaGraphLaunch(instance, 0));
    OK(cudaDeviceSynchronize());
    EXPECT(result == 95);

    OK(cudaGraphAddDependencies(graph, &copied, &filled, nullptr, 1));
    FAILS(cudaGraphInstantiate(&instance, graph), cudaErrorInvalidValue);
}
