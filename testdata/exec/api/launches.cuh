#include <cfenv>
#include <cooperative_groups.h>

CASE(the_device_is_an_sm_90_and_says_that_it_is_simulated) {
    cudaDeviceProp device;
    OK(cudaGetDeviceProperties(&device, 0));
    EXPECT(strstr(device.name, "simulator") && device.major == 9 && device.minor == 0);
    EXPECT(device.sharedMemPerBlockOptin == 227 << 10 && device.maxThreadsDim[2] == 64 && device.clusterLaunch);
    int threads, blocks;
    OK(cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, 0));
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add_index, 256, 0));
    EXPECT(threads == 2048 && blocks == 8);
    // 228 KB hold 5 blocks of 40 KB and the 1 KB that each reserves.
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add_index, 32, 40 << 10));
    EXPECT(blocks == 5);
    cudaFuncAttributes kernel;
    OK(cudaFuncGetAttributes(&kernel, add_index));
    EXPECT(kernel.numRegs > 0 && kernel.ptxVersion == 90);
}

__global__ void read_next_block(int *values) {
    values[blockIdx.x] = blockIdx.x + 1;
    cooperative_groups::this_grid().sync();
    values[gridDim.x + blockIdx.x] = values[(blockIdx.x + 1) % gridDim.x];
}

CASE(a_cooperative_grid_has_a_barrier) {
    int *values = on_device<int>(6);
    void *arguments[] = {&values};
    OK(cudaLaunchCooperativeKernel((void *)read_next_block, 3, 1, arguments));
    EXPECT(fetch(values, 6) == (std::vector<int>{1, 2, 3, 2, 3, 1}));
    FAILS(cudaLaunchCooperativeKernel((void *)read_next_block, 1 << 20, 1, arguments),
          cudaErrorCooperativeLaunchTooLarge);
}

__global__ void read_other_block(int *values) {
    __shared__ int own;
    auto cluster = cooperative_groups::this_cluster();
    own = blockIdx.x;
    cluster.sync();
    values[blockIdx.x] = *cluster.map_shared_rank(&own, cluster.block_rank() ^ 1);
    cluster.sync();
}

CASE(a_launch_may_ask_for_clusters) {
    int *values = on_device<int>(4);
    cudaLaunchAttribute pairs = {cudaLaunchAttributeClusterDimension};
    pairs.val.clusterDim = {2, 1, 1};
    cudaLaunchConfig_t config = {dim3(4), dim3(1), 0, 0, &pairs, 1};
    OK(cudaLaunchKernelEx(&config, read_other_block, values));
    EXPECT(fetch(values, 4) == (std::vector<int>{1, 0, 3, 2}));
    config.gridDim.x = 3;
    FAILS(cudaLaunchKernelEx(&config, read_other_block, values), cudaErrorInvalidClusterSize);
}

__global__ void add_to_one(float *sum, float addend) { *sum = 1 + addend; }

CASE(the_hosts_rounding_is_not_the_kernels) {
    float *sum = on_device<float>(1);
    fesetround(FE_UPWARD);
    add_to_one<<<1, 1>>>(sum, 1e-10f);
    EXPECT(fetch(sum, 1)[0] == 1 && fegetround() == FE_UPWARD);
}
