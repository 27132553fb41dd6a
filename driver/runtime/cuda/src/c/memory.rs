//! Allocating and freeing device, managed, pinned and registered memory.

use cudarc::driver::sys::CUmemAttach_flags::{
    CU_MEM_ATTACH_GLOBAL, CU_MEM_ATTACH_HOST, CU_MEM_ATTACH_SINGLE,
};
use cudarc::driver::sys::{CUmem_advise, CUmemLocationType};
use cudarc::runtime::sys::{cudaExtent, cudaPitchedPtr};

use super::host;
use super::prelude::*;
use crate::gpu::Gpu;
use crate::gpu::memory::Kind;
use crate::gpu::stream::FREEABLE;

/// The runtime gives null for no bytes, where the driver refuses.
fn allocate(mut gpu: Live, out: Out<u64>, kind: Kind, size: usize, flags: u32) -> Outcome {
    out.set(0)?;
    if size == 0 && gpu.api == Api::Runtime {
        return Ok(());
    }
    out.set(gpu.allocate(kind, size, flags)?)
}

/// Advice and prefetches only move pages, which all lie in one place here. So they are only checked.
fn check_managed(gpu: &Gpu, address: u64, size: usize) -> Outcome {
    let (allocation, offset) = gpu.memory.locate(address).ok_or(Status::INVALID_VALUE)?;
    valid(allocation.kind.is_managed() && size <= allocation.size - offset as usize)
}

/// A `CUmemLocation`, as C passes it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Location {
    kind: u32,
    id: i32,
}

impl Location {
    /// The older calls take a device, or -1 for the host.
    fn of_ordinal(id: i32) -> Self {
        let kind = match id {
            -1 => CUmemLocationType::CU_MEM_LOCATION_TYPE_HOST,
            _ => CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
        };
        Self {
            kind: kind as u32,
            id,
        }
    }

    pub fn check(self) -> Outcome {
        if self.kind == CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE as u32 {
            return only_device(self.id);
        }
        valid(
            (1..=CUmemLocationType::CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT as u32)
                .contains(&self.kind),
        )
    }
}

exports!(
    #[also(cudaMalloc)]
    fn cuMemAlloc_v2(gpu: Live, out: Out<u64>, size: usize) {
        allocate(gpu, out, Kind::Device, size, 0)
    }

    #[also(cudaMallocManaged)]
    fn cuMemAllocManaged(gpu: Live, out: Out<u64>, size: usize, flags: u32) {
        valid([CU_MEM_ATTACH_GLOBAL as u32, CU_MEM_ATTACH_HOST as u32].contains(&flags))?;
        allocate(gpu, out, Kind::Managed, size, flags)
    }

    #[also(cudaMallocHost)]
    fn cuMemAllocHost_v2(gpu: Live, out: Out<u64>, size: usize) {
        cuMemHostAlloc(gpu, out, size, 0)
    }

    #[also(cudaHostAlloc)]
    fn cuMemHostAlloc(gpu: Live, out: Out<u64>, size: usize, flags: u32) {
        valid(flags < 8)?;
        if size == 0 {
            return out.set(0);
        }
        allocate(gpu, out, Kind::Pinned, size, flags)
    }

    fn cudaMallocPitch(gpu: Live, out: Out<u64>, pitch: Out<usize>, width: usize, rows: usize) {
        valid(!out.is_null() && !pitch.is_null())?;
        let is_empty = (width == 0 || rows == 0) && gpu.api == Api::Runtime;
        let (start, bytes) = if is_empty {
            (0, 0)
        } else {
            gpu.allocate_pitched(width, rows)?
        };
        pitch.set(bytes)?;
        out.set(start)
    }

    fn cuMemAllocPitch_v2(
        gpu: Live,
        out: Out<u64>,
        pitch: Out<usize>,
        width: usize,
        rows: usize,
        element: u32,
    ) {
        valid(matches!(element, 4 | 8 | 16))?;
        cudaMallocPitch(gpu, out, pitch, width, rows)
    }

    fn cudaMalloc3D(gpu: Live, out: Out<cudaPitchedPtr>, extent: cudaExtent) {
        out.set_with(|| {
            let (xsize, ysize) = (extent.width, extent.height);
            let rows = ysize.saturating_mul(extent.depth);
            let (start, pitch) = if xsize == 0 || rows == 0 {
                (0, 0)
            } else {
                gpu.allocate_pitched(xsize, rows)?
            };
            Ok(cudaPitchedPtr {
                ptr: start as _,
                pitch,
                xsize,
                ysize,
            })
        })
    }

    #[also(cudaFree)]
    fn cuMemFree_v2(gpu: Healthy, address: u64) {
        gpu.refuse_beside_capture()?;
        gpu.free(address, FREEABLE)
    }

    #[also(cudaFreeHost)]
    fn cuMemFreeHost(gpu: Healthy, address: u64) {
        gpu.refuse_beside_capture()?;
        gpu.free(address, &[Kind::Pinned])
    }

    #[also(cuMemHostRegister, cudaHostRegister)]
    fn cuMemHostRegister_v2(gpu: Live, address: u64, size: usize, flags: u32) {
        valid(flags < 16)?;
        gpu.register(address, size, flags)
    }

    #[also(cudaHostUnregister)]
    fn cuMemHostUnregister(gpu: Healthy, address: u64) {
        gpu.unregister(address)
    }

    #[also(cudaMemGetInfo)]
    fn cuMemGetInfo_v2(gpu: Live, free: Out<usize>, total: Out<usize>) {
        free.offer(gpu.memory.free_bytes());
        total.offer(host::physical_bytes());
        Ok(())
    }

    #[also(cudaMemPrefetchAsync)]
    fn cuMemPrefetchAsync_v2(
        gpu: Live,
        address: u64,
        size: usize,
        to: Location,
        flags: u32,
        stream: Handle,
    ) {
        valid(flags == 0)?;
        to.check()?;
        gpu.capture_of(stream)?;
        check_managed(&gpu, address, size)
    }

    fn cuMemPrefetchAsync(gpu: Live, address: u64, size: usize, device: i32, stream: Handle) {
        cuMemPrefetchAsync_v2(gpu, address, size, Location::of_ordinal(device), 0, stream)
    }

    #[also(cudaMemAdvise)]
    fn cuMemAdvise_v2(gpu: Live, address: u64, size: usize, advice: u32, _location: Location) {
        valid((1..=CUmem_advise::CU_MEM_ADVISE_UNSET_ACCESSED_BY as u32).contains(&advice))?;
        check_managed(&gpu, address, size)
    }

    fn cuMemAdvise(gpu: Live, address: u64, size: usize, advice: u32, device: i32) {
        cuMemAdvise_v2(gpu, address, size, advice, Location::of_ordinal(device))
    }

    #[also(cudaStreamAttachMemAsync)]
    fn cuStreamAttachMemAsync(gpu: Live, stream: Handle, address: u64, size: usize, flags: u32) {
        valid(flags.is_power_of_two() && flags <= CU_MEM_ATTACH_SINGLE as u32)?;
        gpu.own_stream(stream)?;
        check_managed(&gpu, address, size)
    }
);
