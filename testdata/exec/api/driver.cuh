// The driver's interface. Its functions come through the runtime, since NVIDIA's wheels have no libcuda to link.
#include <cuda.h>

template <class Function> Function *driver_function(const char *name) {
    void *function;
    OK(cudaGetDriverEntryPointByVersion(name, &function, 13000, cudaEnableDefault));
    EXPECT(function);
    return (Function *)function;
}

#define CU(name) driver_function<decltype(name)>(#name)

static const char CALLER[] = R"(
.version 8.0
.target sm_80
.address_size 64
.extern .func (.param .u32 result) scaled(.param .u32 value);
.global .u32 own = 2;
.visible .entry scale(.param .u64 out, .param .u32 value) {
    .reg .u32 a, b;
    .reg .u64 p;
    .param .u32 given, taken;
    ld.param.u32 a, [value];
    st.param.u32 [given], a;
    call (taken), scaled, (given);
    ld.param.u32 a, [taken];
    ld.global.u32 b, [own];
    add.u32 a, a, b;
    ld.param.u64 p, [out];
    st.global.u32 [p], a;
})";

static const char CALLEE[] = R"(
.version 8.0
.target sm_80
.address_size 64
.global .u32 own = 100;
.visible .func (.param .u32 result) scaled(.param .u32 value) {
    .reg .u32 a, b;
    ld.param.u32 a, [value];
    ld.global.u32 b, [own];
    mul.lo.u32 a, a, b;
    st.param.u32 [result], a;
})";

static CUcontext new_context() {
    CUcontext context;
    OK(CU(cuInit)(0));
    OK(CU(cuCtxCreate)(&context, nullptr, 0, 0));
    return context;
}

CASE(the_driver_links_ptx_and_takes_packed_arguments) {
    CUdeviceptr out;
    FAILS(CU(cuMemAlloc)(&out, 4), CUDA_ERROR_NOT_INITIALIZED);
    OK(CU(cuInit)(0));
    FAILS(CU(cuMemAlloc)(&out, 4), CUDA_ERROR_INVALID_CONTEXT);
    new_context();
    OK(CU(cuMemAlloc)(&out, 4));

    CUlinkState link;
    void *image;
    CUmodule module;
    CUfunction scale;
    OK(CU(cuLinkCreate)(0, nullptr, nullptr, &link));
    for (const char *part : {CALLER, CALLEE})
        OK(CU(cuLinkAddData)(link, CU_JIT_INPUT_PTX, (void *)part, strlen(part) + 1, "part", 0, nullptr, nullptr));
    OK(CU(cuLinkComplete)(link, &image, nullptr));
    OK(CU(cuModuleLoadData)(&module, image));
    FAILS(CU(cuModuleGetFunction)(&scale, module, "absent"), CUDA_ERROR_NOT_FOUND);
    OK(CU(cuModuleGetFunction)(&scale, module, "scale"));

    struct { CUdeviceptr out; int value; } packed = {out, 7};
    size_t size = sizeof packed;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    OK(CU(cuLaunchKernel)(scale, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
    EXPECT(fetch((int *)out, 1)[0] == 702);
}

CASE(contexts_form_a_stack_and_own_their_memory) {
    CUcontext lower = new_context(), upper = new_context(), current;
    CUdeviceptr words;
    OK(CU(cuMemAlloc)(&words, 8));
    OK(CU(cuMemsetD16)(words, 0x0102, 4));
    EXPECT(fetch((int *)words, 2)[1] == 0x01020102);
    OK(CU(cuCtxDestroy)(upper));
    OK(CU(cuCtxGetCurrent)(&current));
    EXPECT(current == lower);
    FAILS(CU(cuMemGetAddressRange)(nullptr, nullptr, words), CUDA_ERROR_NOT_FOUND);
}

CASE(bad_ptx_is_told_in_the_log) {
    new_context();
    char log[200];
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)sizeof log};
    CUmodule module;
    const char *ptx = ".version 8.0\n.target sm_80\n.address_size 64\n.entry {";
    FAILS(CU(cuModuleLoadDataEx)(&module, ptx, 2, options, values), CUDA_ERROR_INVALID_PTX);
    EXPECT(strstr(log, "line 4"));
}

__global__ void load_tile(const __grid_constant__ CUtensorMap map, float *out) {
    __shared__ alignas(128) float tile[4];
    __shared__ unsigned long long barrier;
    unsigned to = __cvta_generic_to_shared(tile), at = __cvta_generic_to_shared(&barrier);
    asm volatile("{ .reg .pred done;"
                 "mbarrier.init.shared.b64 [%1], 1;"
                 "fence.proxy.async;"
                 "mbarrier.arrive.expect_tx.shared.b64 _, [%1], 16;"
                 "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%2, {0, 1}], [%1];"
                 "again: mbarrier.try_wait.parity.shared.b64 done, [%1], 0;"
                 "@!done bra again; }" ::"r"(to), "r"(at), "l"(&map) : "memory");
    for (int index = 0; index < 4; index++) out[index] = tile[index];
}

CASE(a_tensor_map_of_tf32_rounds_what_it_loads) {
    // tf32 keeps 10 bits of the fraction.
    float rows[8] = {0, 0, 0, 0, 5, 1 + 0x1p-12f, 1 + 0x3p-12f, 8}, *tensor = on_device<float>(8);
    OK(cudaMemcpy(tensor, rows, sizeof rows, cudaMemcpyHostToDevice));
    CUtensorMap map;
    cuuint64_t shape[] = {4, 2}, strides[] = {16};
    cuuint32_t tile[] = {4, 1}, steps[] = {1, 1};
    OK(CU(cuTensorMapEncodeTiled)(&map, CU_TENSOR_MAP_DATA_TYPE_TFLOAT32, 2, tensor, shape, strides, tile, steps,
                                  CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                                  CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    float *out = on_device<float>(4);
    load_tile<<<1, 1>>>(map, out);
    EXPECT(fetch(out, 4) == (std::vector<float>{5, 1, 1 + 0x1p-10f, 8}));
}
