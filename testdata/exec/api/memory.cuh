__constant__ int weights[4] = {1, 2, 3, 4};
__device__ int total = 100;
__managed__ int shared_total = 5;

__global__ void weigh() { total += weights[0] + 10 * weights[3]; }
__global__ void triple_managed() { shared_total *= 3; }

CASE(symbols_are_read_written_and_reset) {
    int seven = 7, value;
    OK(cudaMemcpyToSymbol(weights, &seven, sizeof seven, 3 * sizeof(int)));
    weigh<<<1, 1>>>();
    OK(cudaMemcpyFromSymbol(&value, total, sizeof value));
    EXPECT(value == 171);
    size_t size;
    OK(cudaGetSymbolSize(&size, weights));
    EXPECT(size == 16);
    int *address;
    OK(cudaGetSymbolAddress((void **)&address, total));
    append<<<1, 1>>>(address, 2);
    EXPECT(fetch(address, 1)[0] == 1712);
    FAILS(cudaMemcpyToSymbol(weights, &seven, sizeof seven, 16), cudaErrorInvalidValue);
    FAILS(cudaMemcpyToSymbol(seven, &seven, sizeof seven), cudaErrorInvalidSymbol);
    OK(cudaDeviceReset());
    OK(cudaMemcpyFromSymbol(&value, total, sizeof value));
    EXPECT(value == 100);
}

CASE(a_managed_variable_is_both_sides) {
    shared_total += 1;
    triple_managed<<<1, 1>>>();
    append<<<1, 1>>>(&shared_total, 4);
    OK(cudaDeviceSynchronize());
    EXPECT(shared_total == 184);
    OK(cudaDeviceReset());
    EXPECT(shared_total == 5);
}

CASE(kernels_reach_managed_pinned_and_registered_memory) {
    static int registered[4];
    int *managed, *pinned, *mapped;
    OK(cudaMallocManaged(&managed, 16));
    OK(cudaHostAlloc(&pinned, 16, cudaHostAllocMapped));
    OK(cudaHostRegister(registered, 16, cudaHostRegisterMapped));
    FAILS(cudaHostRegister(registered, 16, 0), cudaErrorHostMemoryAlreadyRegistered);
    OK(cudaHostGetDevicePointer(&mapped, registered, 0));
    OK(cudaMemPrefetchAsync(managed, 16, cudaMemLocation{cudaMemLocationTypeDevice, 0}, 0));
    managed[3] = 10, pinned[3] = 20, registered[3] = 30;
    for (int *values : {managed, pinned, mapped}) add_index<<<1, 4>>>(values);
    OK(cudaDeviceSynchronize());
    EXPECT(managed[3] == 13 && pinned[3] == 23 && registered[3] == 33);

    int plain;
    std::map<void *, cudaMemoryType> kinds = {{managed + 1, cudaMemoryTypeManaged},
                                              {pinned, cudaMemoryTypeHost},
                                              {on_device<int>(1), cudaMemoryTypeDevice},
                                              {&plain, cudaMemoryTypeUnregistered}};
    for (const auto &kind : kinds) {
        cudaPointerAttributes attributes;
        OK(cudaPointerGetAttributes(&attributes, kind.first));
        EXPECT(attributes.type == kind.second);
    }
    OK(cudaHostUnregister(registered));
    FAILS(cudaHostUnregister(registered), cudaErrorHostMemoryNotRegistered);
    OK(cudaFreeHost(pinned));
    OK(cudaFree(managed));
}

CASE(pitched_copies_and_fills_keep_to_their_box) {
    char *rows, text[] = "abcdefghijkl", back[13] = {};
    size_t pitch;
    OK(cudaMallocPitch(&rows, &pitch, 4, 3));
    OK(cudaMemcpy2D(rows, pitch, text, 4, 4, 3, cudaMemcpyHostToDevice));
    OK(cudaMemset2D(rows + pitch + 1, pitch, '.', 2, 2));
    OK(cudaMemcpy2D(back, 4, rows, pitch, 4, 3, cudaMemcpyDefault));
    EXPECT(!strcmp(back, "abcde..hi..l"));
    FAILS(cudaMemcpy2D(back, 3, rows, pitch, 4, 3, cudaMemcpyDefault), cudaErrorInvalidPitchValue);

    cudaMemcpy3DParms copy = {};
    OK(cudaMalloc3D(&copy.dstPtr, make_cudaExtent(3, 2, 2)));
    OK(cudaMemset3D(copy.dstPtr, '-', make_cudaExtent(3, 2, 2)));
    copy.srcPtr = make_cudaPitchedPtr(text, 3, 3, 2);
    copy.srcPos = make_cudaPos(1, 1, 0), copy.extent = make_cudaExtent(2, 1, 2);
    copy.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&copy));
    OK(cudaMemcpy2D(back, 3, copy.dstPtr.ptr, copy.dstPtr.pitch, 3, 4, cudaMemcpyDeviceToHost));
    EXPECT(!strcmp(back, "ef----kl----"));
}

CASE(a_pool_counts_what_streams_allocate) {
    cudaMemPool_t pool;
    OK(cudaDeviceGetDefaultMemPool(&pool, 0));
    int *number;
    unsigned long long used, most;
    OK(cudaMallocAsync(&number, 400, cudaStreamPerThread));
    OK(cudaMemsetAsync(number, 0, 400, cudaStreamPerThread));
    append<<<1, 1, 0, cudaStreamPerThread>>>(number + 99, 6);
    EXPECT(fetch(number, 100)[99] == 6);
    OK(cudaFreeAsync(number, cudaStreamPerThread));
    OK(cudaDeviceSynchronize());
    OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
    OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &most));
    EXPECT(used == 0 && most == 400);
}
