//! What kind of memory a pointer points into.

use cudarc::driver::sys::CUpointer_attribute::{self, *};
use cudarc::driver::sys::{CU_MEMHOSTALLOC_DEVICEMAP, CUmemAccess_flags, CUmemorytype};
use cudarc::runtime::sys::{cudaMemoryType, cudaPointerAttributes};

use super::prelude::*;
use crate::gpu::Gpu;
use crate::gpu::memory::Allocation;

/// `cudaInvalidDeviceId`.
const NO_DEVICE: i32 = -2;

fn locate(gpu: &Gpu, address: u64) -> Outcome<(&Allocation, u64)> {
    gpu.memory.locate(address).ok_or(Status::INVALID_VALUE)
}

fn on_host(allocation: &Allocation, offset: u64) -> u64 {
    let is_reached = allocation.kind.is_hosts() || allocation.kind.is_managed();
    if is_reached {
        allocation.start + offset
    } else {
        0
    }
}

/// Writes one attribute. Of a pointer that is not CUDA's, nearly all are 0.
fn give(gpu: &Gpu, out: Out<u64>, attribute: u32, address: u64) -> Outcome {
    let found = gpu.memory.locate(address);
    let wide = |of: &dyn Fn(&Allocation, u64) -> u64| {
        out.set(found.map_or(0, |(it, offset)| of(it, offset)))
    };
    let narrow =
        |of: &dyn Fn(&Allocation) -> u32| out.cast().set(found.map_or(0, |(it, _)| of(it)));
    let is = |known: CUpointer_attribute| attribute == known as u32;
    if is(CU_POINTER_ATTRIBUTE_CONTEXT) {
        wide(&|it, _| {
            if it.context == Handle::NULL {
                gpu.current.0 as u64
            } else {
                it.context.0 as u64
            }
        })
    } else if is(CU_POINTER_ATTRIBUTE_DEVICE_POINTER) {
        wide(&|it, offset| it.device_start + offset)
    } else if is(CU_POINTER_ATTRIBUTE_HOST_POINTER) {
        wide(&on_host)
    } else if is(CU_POINTER_ATTRIBUTE_BUFFER_ID) || is(CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID) {
        wide(&|it, _| it.number)
    } else if is(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
        || is(CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR)
    {
        wide(&|_, offset| address - offset)
    } else if is(CU_POINTER_ATTRIBUTE_RANGE_SIZE) || is(CU_POINTER_ATTRIBUTE_MAPPING_SIZE) {
        wide(&|it, _| it.size as u64)
    } else if is(CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE) {
        wide(&|it, _| it.pool.0 as u64)
    } else if is(CU_POINTER_ATTRIBUTE_MEMORY_TYPE) {
        narrow(&|it| match it.kind.is_hosts() {
            true => CUmemorytype::CU_MEMORYTYPE_HOST as u32,
            false => CUmemorytype::CU_MEMORYTYPE_DEVICE as u32,
        })
    } else if is(CU_POINTER_ATTRIBUTE_IS_MANAGED) {
        narrow(&|it| it.kind.is_managed().into())
    } else if is(CU_POINTER_ATTRIBUTE_ACCESS_FLAGS) {
        narrow(&|_| CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE as u32)
    } else if is(CU_POINTER_ATTRIBUTE_MAPPED) || is(CU_POINTER_ATTRIBUTE_SYNC_MEMOPS) {
        narrow(&|_| 1)
    } else if is(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) {
        out.cast().set(found.map_or(NO_DEVICE, |_| 0))
    } else {
        valid((1..=CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE as u32).contains(&attribute))?;
        Err(unsupported(&format!("the pointer attribute {attribute}")))
    }
}

exports!(
    fn cuPointerGetAttribute(gpu: Device, out: Out<u64>, attribute: u32, address: u64) {
        let (allocation, offset) = locate(&gpu, address)?;
        valid(
            attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER as u32
                || on_host(allocation, offset) != 0,
        )?;
        give(&gpu, out, attribute, address)
    }

    fn cuPointerGetAttributes(
        gpu: Device,
        count: u32,
        attributes: In<u32>,
        outs: In<Out<u64>>,
        address: u64,
    ) {
        let mut pairs = outs
            .slice(count as usize)?
            .iter()
            .zip(attributes.slice(count as usize)?);
        pairs.try_for_each(|(&out, &attribute)| give(&gpu, out, attribute, address))
    }

    /// Every copy is synchronous already.
    fn cuPointerSetAttribute(gpu: Device, _value: usize, attribute: u32, address: u64) {
        valid(attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS as u32)?;
        locate(&gpu, address).map(drop)
    }

    fn cudaPointerGetAttributes(gpu: Healthy, out: Out<cudaPointerAttributes>, address: u64) {
        let mut out = out;
        let out = out.cleared()?;
        let Some((allocation, offset)) = gpu.memory.locate(address) else {
            (out.device, out.hostPointer) = (NO_DEVICE, address as _);
            return Ok(());
        };
        out.type_ = match allocation.kind {
            kind if kind.is_hosts() => cudaMemoryType::cudaMemoryTypeHost,
            kind if kind.is_managed() => cudaMemoryType::cudaMemoryTypeManaged,
            _ => cudaMemoryType::cudaMemoryTypeDevice,
        };
        out.devicePointer = (allocation.device_start + offset) as _;
        out.hostPointer = on_host(allocation, offset) as _;
        Ok(())
    }

    fn cuMemGetAddressRange_v2(gpu: Device, start: Out<u64>, size: Out<usize>, address: u64) {
        let (allocation, offset) = gpu.memory.locate(address).ok_or(Status::NOT_FOUND)?;
        start.offer(address - offset);
        size.offer(allocation.size);
        Ok(())
    }

    #[also(cudaHostGetDevicePointer)]
    fn cuMemHostGetDevicePointer_v2(gpu: Healthy, out: Out<u64>, address: u64, flags: u32) {
        let (allocation, offset) = locate(&gpu, address)?;
        valid(flags == 0 && on_host(allocation, offset) != 0)?;
        out.set(allocation.device_start + offset)
    }

    #[also(cudaHostGetFlags)]
    fn cuMemHostGetFlags(gpu: Healthy, out: Out<u32>, address: u64) {
        let (allocation, _) = locate(&gpu, address)?;
        valid(allocation.kind.is_hosts())?;
        out.set(allocation.flags | CU_MEMHOSTALLOC_DEVICEMAP)
    }
);
