//! A kernel's attributes and occupancy. A `CUkernel` and its `CUfunction` are one handle here.

use std::ffi::c_char;

use cudarc::driver::sys::CUfunction_attribute::{self, *};
use cudarc::driver::sys::{CUfunc_cache, CUlaunchConfig};
use cudarc::runtime::sys::cudaFuncAttributes;

use super::launch::configured;
use super::prelude::*;
use super::registration;

fn find(gpu: &mut Healthy, named: Handle) -> Outcome<Handle> {
    let api = gpu.api;
    registration::function(gpu, api, named)
}

/// The dynamic shared memory that a block of so many threads needs.
type SharedBytes = Option<extern "C" fn(threads: i32) -> usize>;

exports!(
    fn cuFuncGetAttribute(gpu: Healthy, out: Out<i32>, attribute: u32, function: Handle) {
        out.set(gpu.function_attribute(function, attribute)?)
    }

    fn cuKernelGetAttribute(
        gpu: Healthy,
        out: Out<i32>,
        attribute: u32,
        kernel: Handle,
        device: i32,
    ) {
        only_device(device)?;
        cuFuncGetAttribute(gpu, out, attribute, kernel)
    }

    #[also(cudaFuncSetAttribute)]
    fn cuFuncSetAttribute(gpu: Healthy, named: Handle, attribute: u32, value: i32) {
        let function = find(&mut gpu, named)?;
        gpu.set_function_attribute(function, attribute, value)
    }

    fn cudaKernelSetAttributeForDevice(
        gpu: Healthy,
        kernel: Handle,
        attribute: u32,
        value: i32,
        device: i32,
    ) {
        only_device(device)?;
        cuFuncSetAttribute(gpu, kernel, attribute, value)
    }

    fn cuKernelSetAttribute(gpu: Healthy, attribute: u32, value: i32, kernel: Handle, device: i32) {
        cudaKernelSetAttributeForDevice(gpu, kernel, attribute, value, device)
    }

    fn cudaFuncGetAttributes(gpu: Healthy, out: Out<cudaFuncAttributes>, named: Handle) {
        let function = find(&mut gpu, named)?;
        let mut get =
            |attribute: CUfunction_attribute| gpu.function_attribute(function, attribute as u32);
        out.set(cudaFuncAttributes {
            sharedSizeBytes: get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)? as usize,
            constSizeBytes: get(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES)? as usize,
            localSizeBytes: get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)? as usize,
            maxThreadsPerBlock: get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            numRegs: get(CU_FUNC_ATTRIBUTE_NUM_REGS)?,
            ptxVersion: get(CU_FUNC_ATTRIBUTE_PTX_VERSION)?,
            binaryVersion: get(CU_FUNC_ATTRIBUTE_BINARY_VERSION)?,
            cacheModeCA: get(CU_FUNC_ATTRIBUTE_CACHE_MODE_CA)?,
            maxDynamicSharedSizeBytes: get(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)?,
            preferredShmemCarveout: get(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)?,
            clusterDimMustBeSet: get(CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET)?,
            requiredClusterWidth: get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH)?,
            requiredClusterHeight: get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT)?,
            requiredClusterDepth: get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)?,
            clusterSchedulingPolicyPreference: get(
                CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
            )?,
            nonPortableClusterSizeAllowed: get(
                CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
            )?,
            reserved: [0; 16],
        })
    }

    /// Preferences, which a driver is free to ignore.
    #[also(
        cudaFuncSetCacheConfig,
        cuKernelSetCacheConfig,
        cuFuncSetSharedMemConfig,
        cudaFuncSetSharedMemConfig
    )]
    fn cuFuncSetCacheConfig(gpu: Healthy, named: Handle, config: u32) {
        find(&mut gpu, named)?;
        valid(config <= CUfunc_cache::CU_FUNC_CACHE_PREFER_EQUAL as u32)
    }

    /// A function is loaded with its module. The shape matters only to `cuLaunchGrid`, which is refused.
    #[also(cuFuncSetBlockShape)]
    fn cuFuncLoad(gpu: Healthy, function: Handle) {
        find(&mut gpu, function).map(drop)
    }

    fn cuFuncIsLoaded(gpu: Healthy, out: Out<u32>, function: Handle) {
        find(&mut gpu, function)?;
        out.set(1)
    }

    fn cuKernelGetFunction(gpu: Healthy, out: Out<Handle>, kernel: Handle) {
        out.set(find(&mut gpu, kernel)?)
    }

    #[also(cuKernelGetLibrary)]
    fn cuFuncGetModule(gpu: Healthy, out: Out<Handle>, function: Handle) {
        out.set(gpu.functions.get(function)?.module)
    }

    #[also(cuKernelGetName, cudaFuncGetName)]
    fn cuFuncGetName(gpu: Healthy, out: Out<*const c_char>, named: Handle) {
        let function = find(&mut gpu, named)?;
        out.set(gpu.functions.get(function)?.name.as_ptr())
    }

    #[also(cuKernelGetParamInfo, cudaFuncGetParamInfo)]
    fn cuFuncGetParamInfo(
        gpu: Healthy,
        named: Handle,
        index: usize,
        offset: Out<usize>,
        size: Out<usize>,
    ) {
        let function = find(&mut gpu, named)?;
        let params = &gpu.functions.get(function)?.info.params;
        let param = params.get(index).ok_or(Status::INVALID_VALUE)?;
        size.offer(param.1);
        offset.set(param.0)
    }

    #[also(
        cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
        cudaOccupancyMaxActiveBlocksPerMultiprocessor,
        cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags
    )]
    fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
        gpu: Healthy,
        out: Out<u32>,
        named: Handle,
        threads: u32,
        shared: usize,
    ) {
        let function = find(&mut gpu, named)?;
        out.set(gpu.active_blocks(function, threads.into(), shared)?)
    }

    /// Of the sizes that keep the most threads resident, the largest.
    #[also(cuOccupancyMaxPotentialBlockSizeWithFlags)]
    fn cuOccupancyMaxPotentialBlockSize(
        gpu: Healthy,
        grid: Out<u32>,
        block: Out<u32>,
        function: Handle,
        shared_for: SharedBytes,
        shared: usize,
        limit: u32,
    ) {
        let allowed = gpu.functions.get(function)?.info.max_threads;
        let most = if limit == 0 {
            allowed
        } else {
            limit.min(allowed)
        };
        let mut best = (0, 0);
        for threads in (32..most).step_by(32).chain([most]) {
            let shared = shared_for.map_or(shared, |ask| ask(threads as i32));
            let blocks = gpu.active_blocks(function, threads.into(), shared)?;
            if blocks > 0 && blocks * threads >= best.0 * best.1 {
                best = (blocks, threads);
            }
        }
        grid.set(best.0 * gpu.settings.arch.limits().multiprocessors)?;
        block.set(best.1)
    }

    #[also(cudaOccupancyAvailableDynamicSMemPerBlock)]
    fn cuOccupancyAvailableDynamicSMemPerBlock(
        gpu: Healthy,
        out: Out<usize>,
        named: Handle,
        blocks: u32,
        threads: u32,
    ) {
        let function = find(&mut gpu, named)?;
        out.set(gpu.available_shared(function, blocks, threads)?)
    }

    #[also(cudaOccupancyMaxActiveClusters)]
    fn cuOccupancyMaxActiveClusters(
        gpu: Healthy,
        out: Out<u32>,
        named: Handle,
        config: In<CUlaunchConfig>,
    ) {
        let (launch, _) = configured(find(&mut gpu, named)?, config.get()?)?;
        out.set(gpu.active_clusters(&launch)? as u32)
    }

    #[also(cudaOccupancyMaxPotentialClusterSize)]
    fn cuOccupancyMaxPotentialClusterSize(
        gpu: Healthy,
        out: Out<u32>,
        named: Handle,
        config: In<CUlaunchConfig>,
    ) {
        let (launch, _) = configured(find(&mut gpu, named)?, config.get()?)?;
        out.set(gpu.largest_cluster(&launch)? as u32)
    }
);
