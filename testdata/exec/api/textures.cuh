__global__ void sample(cudaTextureObject_t texture, float *out, float x, float y) {
    *out = tex2D<float>(texture, x, y);
}

__global__ void stamp(cudaSurfaceObject_t surface) { surf2Dwrite(9.f, surface, 4, 1); }

static float sampled(const cudaResourceDesc &resource, cudaTextureFilterMode filter, float x, float y) {
    cudaTextureDesc description = {{cudaAddressModeClamp, cudaAddressModeClamp}, filter};
    cudaTextureObject_t texture;
    OK(cudaCreateTextureObject(&texture, &resource, &description, nullptr));
    float *out = on_device<float>(1);
    sample<<<1, 1>>>(texture, out, x, y);
    float value = fetch(out, 1)[0];
    OK(cudaDestroyTextureObject(texture));
    return value;
}

CASE(textures_read_arrays_and_pitched_memory) {
    float texels[] = {1, 2, 3, 4};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc array = {cudaResourceTypeArray};
    OK(cudaMallocArray(&array.res.array.array, &format, 2, 2, cudaArraySurfaceLoadStore));
    OK(cudaMemcpy2DToArray(array.res.array.array, 0, 0, texels, 8, 8, 2, cudaMemcpyHostToDevice));
    EXPECT(sampled(array, cudaFilterModeLinear, 1, 1) == 2.5f);
    EXPECT(sampled(array, cudaFilterModePoint, -3, 7) == 3);

    cudaSurfaceObject_t surface;
    OK(cudaCreateSurfaceObject(&surface, &array));
    stamp<<<1, 1>>>(surface);

    cudaResourceDesc pitched = {cudaResourceTypePitch2D};
    auto &rows = pitched.res.pitch2D;
    rows.desc = format, rows.width = rows.height = 2;
    OK(cudaMallocPitch(&rows.devPtr, &rows.pitchInBytes, 8, 2));
    OK(cudaMemcpy2DFromArray(rows.devPtr, rows.pitchInBytes, array.res.array.array, 0, 0, 8, 2, cudaMemcpyDefault));
    EXPECT(sampled(pitched, cudaFilterModeLinear, 1, 1.5f) == 6);
}
