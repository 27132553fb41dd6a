//! Contexts, and the runtime's calls that act on the current one.

use cudarc::driver::sys::{CUctxCreateParams, CUfunc_cache, CUsharedconfig};

use super::entry::{CURRENT, LAST_ERROR, PUSHED};
use super::prelude::*;
use super::registration::after_reset;
use crate::gpu::attributes::PRIORITIES;

/// All of `CUctx_flags`.
const FLAGS: u32 = 0xff;
/// `CU_CTX_MAP_HOST`, which is always in effect.
const MAPS_HOST: u32 = 8;
/// The release of the driver API that gave contexts their present form.
const API_VERSION: u32 = 3020;

fn push(context: Handle) {
    let below = CURRENT.replace(context);
    if below != Handle::NULL {
        PUSHED.with(|stack| stack.borrow_mut().push(below));
    }
}

fn pop() -> Handle {
    let below = PUSHED.with(|stack| stack.borrow_mut().pop());
    CURRENT.replace(below.unwrap_or(Handle::NULL))
}

/// Has the call act on a context that it names. Null stands for the thread's own.
fn choose(gpu: &mut Device, context: Handle) -> Outcome {
    if context != Handle::NULL {
        gpu.contexts.get(context).or(Err(Status::INVALID_CONTEXT))?;
        gpu.current = context;
    }
    gpu.context().map(drop)
}

exports!(
    fn cuCtxCreate_v2(gpu: Device, out: Out<Handle>, flags: u32, device: i32) {
        only_device(device)?;
        valid(flags <= FLAGS && !out.is_null())?;
        push(gpu.create_context(flags));
        out.set(CURRENT.get())
    }

    fn cuCtxCreate_v3(
        gpu: Device,
        out: Out<Handle>,
        _affinities: usize,
        count: i32,
        flags: u32,
        device: i32,
    ) {
        if count != 0 {
            return Err(unsupported("a context with an affinity"));
        }
        cuCtxCreate_v2(gpu, out, flags, device)
    }

    fn cuCtxCreate_v4(
        gpu: Device,
        out: Out<Handle>,
        params: In<CUctxCreateParams>,
        flags: u32,
        device: i32,
    ) {
        let count = params
            .get()
            .map_or(0, |params| params.numExecAffinityParams);
        cuCtxCreate_v3(gpu, out, 0, count, flags, device)
    }

    #[also(cuCtxDestroy)]
    fn cuCtxDestroy_v2(gpu: Device, context: Handle) {
        valid(context != Handle::NULL)?;
        gpu.destroy_context(context)?;
        if CURRENT.get() == context {
            pop();
        }
        Ok(())
    }

    fn cuCtxAttach(gpu: Device, out: Out<Handle>, flags: u32) {
        valid(flags == 0)?;
        gpu.context()?.retains += 1;
        out.set(gpu.current)
    }

    fn cuCtxDetach(gpu: Device, context: Handle) {
        choose(&mut gpu, context)?;
        match gpu.context()?.retains.checked_sub(1) {
            Some(retains) => gpu.context().map(|context| context.retains = retains),
            None => cuCtxDestroy_v2(gpu, context),
        }
    }

    #[also(cuCtxPushCurrent)]
    fn cuCtxPushCurrent_v2(gpu: Device, context: Handle) {
        valid(context != Handle::NULL)?;
        gpu.contexts.get(context).or(Err(Status::INVALID_CONTEXT))?;
        push(context);
        Ok(())
    }

    #[also(cuCtxPopCurrent)]
    fn cuCtxPopCurrent_v2(gpu: Device, out: Out<Handle>) {
        require(gpu.current != Handle::NULL, Status::INVALID_CONTEXT)?;
        out.offer(pop());
        Ok(())
    }

    fn cuCtxSetCurrent(gpu: Device, context: Handle) {
        if context == Handle::NULL {
            pop();
        } else {
            gpu.contexts.get(context).or(Err(Status::INVALID_CONTEXT))?;
            CURRENT.set(context);
        }
        Ok(())
    }

    fn cuCtxGetCurrent(gpu: Device, out: Out<Handle>) {
        out.set(gpu.current)
    }

    fn cuCtxGetDevice(gpu: Device, out: Out<i32>) {
        cuCtxGetDevice_v2(gpu, out, Handle::NULL)
    }

    fn cuCtxGetDevice_v2(gpu: Device, out: Out<i32>, context: Handle) {
        choose(&mut gpu, context)?;
        out.set(0)
    }

    fn cuCtxGetId(gpu: Device, context: Handle, out: Out<Handle>) {
        choose(&mut gpu, context)?;
        out.set(gpu.current)
    }

    fn cuCtxGetApiVersion(gpu: Device, context: Handle, out: Out<u32>) {
        choose(&mut gpu, context)?;
        out.set(API_VERSION)
    }

    #[also(cudaDeviceSynchronize)]
    fn cuCtxSynchronize(gpu: Live) {
        gpu.synchronize_context()
    }

    fn cuCtxSynchronize_v2(gpu: Device, context: Handle) {
        choose(&mut gpu, context)?;
        gpu.flush_output();
        gpu.check_context()?;
        gpu.synchronize_context()
    }

    fn cuCtxGetFlags(gpu: Live, out: Out<u32>) {
        out.set(gpu.context()?.flags)
    }

    fn cudaGetDeviceFlags(gpu: Live, out: Out<u32>) {
        out.set(gpu.context()?.flags | MAPS_HOST)
    }

    #[also(cudaSetDeviceFlags)]
    fn cuCtxSetFlags(gpu: Live, flags: u32) {
        valid(flags <= FLAGS)?;
        gpu.context()?.flags = flags;
        Ok(())
    }

    #[also(cudaDeviceGetLimit)]
    fn cuCtxGetLimit(gpu: Live, out: Out<usize>, limit: u32) {
        out.set(*gpu.limit(limit)?)
    }

    #[also(cudaDeviceSetLimit)]
    fn cuCtxSetLimit(gpu: Live, limit: u32, value: usize) {
        gpu.set_limit(limit, value)
    }

    #[also(cudaDeviceGetCacheConfig)]
    fn cuCtxGetCacheConfig(gpu: Live, out: Out<u32>) {
        out.set(gpu.context()?.cache_config)
    }

    #[also(cudaDeviceSetCacheConfig)]
    fn cuCtxSetCacheConfig(gpu: Live, config: u32) {
        valid(config <= CUfunc_cache::CU_FUNC_CACHE_PREFER_EQUAL as u32)?;
        gpu.context()?.cache_config = config;
        Ok(())
    }

    #[also(cudaDeviceGetSharedMemConfig)]
    fn cuCtxGetSharedMemConfig(_gpu: Live, out: Out<CUsharedconfig>) {
        out.set(CUsharedconfig::CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE)
    }

    /// It does nothing on a GPU whose banks have a fixed size, as all of these have.
    #[also(cudaDeviceSetSharedMemConfig)]
    fn cuCtxSetSharedMemConfig(_gpu: Live, config: u32) {
        valid(config <= CUsharedconfig::CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE as u32)
    }

    /// No line of a cache persists.
    #[also(cudaCtxResetPersistingL2Cache)]
    fn cuCtxResetPersistingL2Cache(_gpu: Live) {
        Ok(())
    }

    #[also(cudaDeviceGetStreamPriorityRange)]
    fn cuCtxGetStreamPriorityRange(_gpu: Live, least: Out<i32>, greatest: Out<i32>) {
        least.offer(PRIORITIES.0);
        greatest.offer(PRIORITIES.1);
        Ok(())
    }

    fn cuDevicePrimaryCtxRetain(gpu: Device, out: Out<Handle>, device: i32) {
        only_device(device)?;
        out.set_with(|| Ok(gpu.retain_primary()))
    }

    #[also(cuDevicePrimaryCtxRelease)]
    fn cuDevicePrimaryCtxRelease_v2(gpu: Device, device: i32) {
        only_device(device)?;
        gpu.release_primary()?;
        after_reset(&mut gpu)
    }

    #[also(cuDevicePrimaryCtxReset)]
    fn cuDevicePrimaryCtxReset_v2(gpu: Device, device: i32) {
        only_device(device)?;
        gpu.reset_primary();
        after_reset(&mut gpu)
    }

    fn cudaDeviceReset(gpu: Device) {
        LAST_ERROR.set(Status::SUCCESS);
        cuDevicePrimaryCtxReset_v2(gpu, 0)
    }

    #[also(cuDevicePrimaryCtxSetFlags)]
    fn cuDevicePrimaryCtxSetFlags_v2(gpu: Device, device: i32, flags: u32) {
        only_device(device)?;
        valid(flags <= FLAGS)?;
        gpu.primary_context().flags = flags;
        Ok(())
    }

    fn cuDevicePrimaryCtxGetState(gpu: Device, device: i32, flags: Out<u32>, is_active: Out<i32>) {
        only_device(device)?;
        flags.set(gpu.primary_context().flags)?;
        is_active.set(gpu.primary_context().is_active.into())
    }
);
