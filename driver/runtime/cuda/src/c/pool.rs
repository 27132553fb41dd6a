//! Stream-ordered memory and its pools.

use cudarc::driver::sys::CUmemPool_attribute::*;
use cudarc::driver::sys::{
    CUmemAccess_flags, CUmemAccessDesc, CUmemLocation, CUmemLocationType, CUmemPoolProps,
};

use super::prelude::*;
use crate::gpu::memory::Pool;

const FIRST_POLICY: u32 = CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES as u32;
const LAST_POLICY: u32 = CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES as u32;
const THRESHOLD: u32 = CU_MEMPOOL_ATTR_RELEASE_THRESHOLD as u32;
const RESERVED: u32 = CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT as u32;
const MOST_RESERVED: u32 = CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH as u32;
const USED: u32 = CU_MEMPOOL_ATTR_USED_MEM_CURRENT as u32;
const MOST_USED: u32 = CU_MEMPOOL_ATTR_USED_MEM_HIGH as u32;

pub fn check_on_device(location: &CUmemLocation) -> Outcome {
    if number(&location.type_) != CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE as u32 {
        return Err(unsupported("a memory pool of the host"));
    }
    only_device(location.id)
}

exports!(
    #[also(cudaMallocAsync)]
    fn cuMemAllocAsync(gpu: Live, out: Out<u64>, size: usize, stream: Handle) {
        let pool = gpu.memory.current_pool;
        cuMemAllocFromPoolAsync(gpu, out, size, pool, stream)
    }

    #[also(cudaMallocFromPoolAsync)]
    fn cuMemAllocFromPoolAsync(
        gpu: Live,
        out: Out<u64>,
        size: usize,
        pool: Handle,
        stream: Handle,
    ) {
        out.set_with(|| gpu.allocate_in_stream(size, pool, stream))
    }

    #[also(cudaFreeAsync)]
    fn cuMemFreeAsync(gpu: Live, address: u64, stream: Handle) {
        gpu.enqueue(stream, Work::Free(address))
    }

    #[also(cudaDeviceGetDefaultMemPool)]
    fn cuDeviceGetDefaultMemPool(gpu: Device, out: Out<Handle>, device: i32) {
        only_device(device)?;
        out.set(gpu.memory.default_pool)
    }

    #[also(cudaDeviceGetMemPool)]
    fn cuDeviceGetMemPool(gpu: Device, out: Out<Handle>, device: i32) {
        only_device(device)?;
        out.set(gpu.memory.current_pool)
    }

    #[also(cudaDeviceSetMemPool)]
    fn cuDeviceSetMemPool(gpu: Device, device: i32, pool: Handle) {
        only_device(device)?;
        valid(gpu.memory.pools.get(pool).is_ok())?;
        gpu.memory.current_pool = pool;
        Ok(())
    }

    #[also(cudaMemPoolCreate)]
    fn cuMemPoolCreate(gpu: Device, out: Out<Handle>, properties: In<CUmemPoolProps>) {
        let properties = properties.get()?;
        check_on_device(&properties.location)?;
        if number(&properties.handleTypes) != 0 {
            return Err(unsupported("a memory pool that processes share"));
        }
        let pool = Pool {
            limit: properties.maxSize as u64,
            ..Pool::default()
        };
        out.set_with(|| Ok(gpu.memory.pools.add(pool)))
    }

    #[also(cudaMemPoolDestroy)]
    fn cuMemPoolDestroy(gpu: Device, pool: Handle) {
        valid(pool != gpu.memory.default_pool && gpu.memory.pools.remove(pool).is_ok())?;
        if gpu.memory.current_pool == pool {
            gpu.memory.current_pool = gpu.memory.default_pool;
        }
        Ok(())
    }

    /// A pool holds nothing back that could be trimmed.
    #[also(cudaMemPoolTrimTo)]
    fn cuMemPoolTrimTo(gpu: Device, pool: Handle) {
        valid(gpu.memory.pools.get(pool).is_ok())
    }

    #[also(cudaDeviceGraphMemTrim)]
    fn cuDeviceGraphMemTrim(_gpu: Device, device: i32) {
        only_device(device)
    }

    #[also(cudaMemPoolGetAttribute)]
    fn cuMemPoolGetAttribute(gpu: Device, handle: Handle, attribute: u32, out: Out<u64>) {
        let pool = gpu.memory.pools.get(handle)?;
        match attribute {
            FIRST_POLICY..=LAST_POLICY => {
                let is_allowed = !pool.forbids_reuse[(attribute - FIRST_POLICY) as usize];
                out.cast().set(i32::from(is_allowed))
            }
            THRESHOLD => out.set(pool.release_threshold),
            RESERVED | USED => out.set(pool.used),
            MOST_RESERVED | MOST_USED => out.set(pool.most_used),
            _ => Err(Status::INVALID_VALUE),
        }
    }

    #[also(cudaMemPoolSetAttribute)]
    fn cuMemPoolSetAttribute(gpu: Device, handle: Handle, attribute: u32, value: Out<u64>) {
        let pool = gpu.memory.pools.get_mut(handle)?;
        match attribute {
            FIRST_POLICY..=LAST_POLICY => {
                let is_allowed = *value.cast::<i32>().as_in().get()? != 0;
                pool.forbids_reuse[(attribute - FIRST_POLICY) as usize] = !is_allowed;
            }
            THRESHOLD => pool.release_threshold = *value.as_in().get()?,
            MOST_RESERVED | MOST_USED if *value.as_in().get()? == 0 => pool.most_used = pool.used,
            _ => return Err(Status::INVALID_VALUE),
        }
        Ok(())
    }

    /// A device always has full access to its own pools.
    #[also(cudaMemPoolSetAccess)]
    fn cuMemPoolSetAccess(gpu: Device, pool: Handle, accesses: In<CUmemAccessDesc>, count: usize) {
        gpu.memory.pools.get(pool)?;
        for access in accesses.slice(count)? {
            check_on_device(&access.location)?;
            valid(
                number(&access.flags)
                    == CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE as u32,
            )?;
        }
        Ok(())
    }

    #[also(cudaMemPoolGetAccess)]
    fn cuMemPoolGetAccess(
        gpu: Device,
        out: Out<CUmemAccess_flags>,
        pool: Handle,
        location: In<CUmemLocation>,
    ) {
        gpu.memory.pools.get(pool)?;
        check_on_device(location.get()?)?;
        out.set(CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE)
    }
);
