//! Copies of two and three dimensions.

use cudarc::driver::sys::CUmemorytype::*;
use cudarc::driver::sys::{CUDA_MEMCPY2D, CUDA_MEMCPY3D};
use cudarc::runtime::sys::{
    cudaArray_t, cudaMemcpy3DParms, cudaMemcpy3DPeerParms, cudaPitchedPtr, cudaPos,
};

use super::copy::{Direction, work_calls};
use super::prelude::*;
use crate::gpu::Gpu;
use crate::gpu::copy::{Copy, Side};

/// One end, with its position in bytes, rows and slices.
enum End {
    Memory(Side, [usize; 3]),
    Array(Handle, [usize; 3]),
}

impl End {
    fn rows(side: Side, pitch: usize) -> Self {
        Self::Memory(side.pitched(pitch, 0), [0; 3])
    }

    /// The driver's structs have a field for each kind of memory, and one that chooses.
    fn chosen(
        kind: u32,
        [host, device, array]: [u64; 3],
        pitch: usize,
        rows: usize,
        at: [usize; 3],
    ) -> Outcome<Self> {
        let side = match kind {
            _ if kind == CU_MEMORYTYPE_HOST as u32 => Side::any(host),
            _ if kind == CU_MEMORYTYPE_DEVICE as u32 => Side::device(device),
            _ if kind == CU_MEMORYTYPE_UNIFIED as u32 => Side::any(device),
            _ if kind == CU_MEMORYTYPE_ARRAY as u32 => {
                return Ok(Self::Array(Handle(array as usize), at));
            }
            _ => return Err(Status::INVALID_VALUE),
        };
        Ok(Self::Memory(side.pitched(pitch, rows), at))
    }

    /// The runtime counts an array's positions in texels.
    fn either(
        gpu: &Gpu,
        array: cudaArray_t,
        side: Side,
        pointer: cudaPitchedPtr,
        at: cudaPos,
    ) -> Outcome<Self> {
        valid(array.is_null() != pointer.ptr.is_null())?;
        if array.is_null() {
            return Ok(Self::Memory(
                side.pitched(pointer.pitch, pointer.ysize),
                [at.x, at.y, at.z],
            ));
        }
        let texel = gpu.arrays.get(array.into())?.format.bytes();
        Ok(Self::Array(
            array.into(),
            [at.x.saturating_mul(texel), at.y, at.z],
        ))
    }

    fn side(self, gpu: &Gpu, extent: [usize; 3]) -> Outcome<Side> {
        match self {
            Self::Memory(side, at) => Ok(side.at(at)),
            Self::Array(array, at) => gpu.in_array(array, at, extent),
        }
    }
}

fn copy(gpu: &mut Gpu, to: End, from: End, extent: [usize; 3]) -> Outcome<Work> {
    let (to, from) = (to.side(gpu, extent)?, from.side(gpu, extent)?);
    Ok(Work::Copy(Copy { to, from, extent }))
}

/// The runtime holds even a single row to its pitch.
fn copy_rows(gpu: &mut Gpu, to: End, from: End, width: usize, height: usize) -> Outcome<Work> {
    for end in [&to, &from] {
        if let End::Memory(side, _) = end {
            require(width <= side.pitch, Status::INVALID_PITCH)?;
        }
    }
    copy(gpu, to, from, [width, height, 1])
}

fn driver_2d(gpu: &mut Gpu, params: In<CUDA_MEMCPY2D>) -> Outcome<Work> {
    let it = params.get()?;
    let places = [it.dstHost as u64, it.dstDevice, it.dstArray as u64];
    let to = End::chosen(
        number(&it.dstMemoryType),
        places,
        it.dstPitch,
        0,
        [it.dstXInBytes, it.dstY, 0],
    )?;
    let places = [it.srcHost as u64, it.srcDevice, it.srcArray as u64];
    let from = End::chosen(
        number(&it.srcMemoryType),
        places,
        it.srcPitch,
        0,
        [it.srcXInBytes, it.srcY, 0],
    )?;
    copy(gpu, to, from, [it.WidthInBytes, it.Height, 1])
}

/// The struct for peers differs only in having contexts where this one has reserved fields.
pub fn driver_3d(gpu: &mut Gpu, params: In<CUDA_MEMCPY3D>) -> Outcome<Work> {
    let it = params.get()?;
    let (places, at) = (
        [it.dstHost as u64, it.dstDevice, it.dstArray as u64],
        [it.dstXInBytes, it.dstY, it.dstZ],
    );
    let to = End::chosen(
        number(&it.dstMemoryType),
        places,
        it.dstPitch,
        it.dstHeight,
        at,
    )?;
    let (places, at) = (
        [it.srcHost as u64, it.srcDevice, it.srcArray as u64],
        [it.srcXInBytes, it.srcY, it.srcZ],
    );
    let from = End::chosen(
        number(&it.srcMemoryType),
        places,
        it.srcPitch,
        it.srcHeight,
        at,
    )?;
    copy(gpu, to, from, [it.WidthInBytes, it.Height, it.Depth])
}

pub fn runtime_3d(gpu: &mut Gpu, params: In<cudaMemcpy3DParms>) -> Outcome<Work> {
    let it = params.get()?;
    let way = Direction(number(&it.kind));
    let to = End::either(
        gpu,
        it.dstArray,
        way.to(it.dstPtr.ptr as u64)?,
        it.dstPtr,
        it.dstPos,
    )?;
    let from = End::either(
        gpu,
        it.srcArray,
        way.from(it.srcPtr.ptr as u64)?,
        it.srcPtr,
        it.srcPos,
    )?;
    let unit = match (&to, &from) {
        (End::Array(array, _), _) | (_, End::Array(array, _)) => {
            gpu.arrays.get(*array)?.format.bytes()
        }
        _ => 1,
    };
    let extent = [
        it.extent.width.saturating_mul(unit),
        it.extent.height,
        it.extent.depth,
    ];
    copy(gpu, to, from, extent)
}

fn between_peers(gpu: &mut Gpu, params: In<cudaMemcpy3DPeerParms>) -> Outcome<Work> {
    let it = params.get()?;
    only_device(it.srcDevice)?;
    only_device(it.dstDevice)?;
    let on_one_device = cudaMemcpy3DParms {
        srcArray: it.srcArray,
        srcPos: it.srcPos,
        srcPtr: it.srcPtr,
        dstArray: it.dstArray,
        dstPos: it.dstPos,
        dstPtr: it.dstPtr,
        extent: it.extent,
        kind: cudarc::runtime::sys::cudaMemcpyKind::cudaMemcpyDeviceToDevice,
    };
    runtime_3d(gpu, In::new(&raw const on_one_device))
}

work_calls! {
    cuMemcpy2D_v2 | cuMemcpy2DAsync_v2 (params: In<CUDA_MEMCPY2D>) => driver_2d(params);
    cuMemcpy2DUnaligned_v2 (params: In<CUDA_MEMCPY2D>) => driver_2d(params);
    cuMemcpy3D_v2 | cuMemcpy3DAsync_v2 (params: In<CUDA_MEMCPY3D>) => driver_3d(params);
    cuMemcpy3DPeer | cuMemcpy3DPeerAsync (params: In<CUDA_MEMCPY3D>) => driver_3d(params);
    cudaMemcpy3D | cudaMemcpy3DAsync (params: In<cudaMemcpy3DParms>) => runtime_3d(params);
    cudaMemcpy3DPeer | cudaMemcpy3DPeerAsync (params: In<cudaMemcpy3DPeerParms>) => between_peers(params);

    cudaMemcpy2D | cudaMemcpy2DAsync
        (to: u64, to_pitch: usize, from: u64, pitch: usize, width: usize, height: usize, way: Direction)
        => copy_rows(End::rows(way.to(to)?, to_pitch), End::rows(way.from(from)?, pitch), width, height);
    cudaMemcpy2DToArray | cudaMemcpy2DToArrayAsync
        (to: Handle, x: usize, y: usize, from: u64, pitch: usize, width: usize, height: usize, way: Direction)
        => copy_rows(End::Array(to, [x, y, 0]), End::rows(way.from(from)?, pitch), width, height);
    cudaMemcpy2DFromArray | cudaMemcpy2DFromArrayAsync
        (to: u64, pitch: usize, from: Handle, x: usize, y: usize, width: usize, height: usize, way: Direction)
        => copy_rows(End::rows(way.to(to)?, pitch), End::Array(from, [x, y, 0]), width, height);
    cudaMemcpy2DArrayToArray
        (to: Handle, to_x: usize, to_y: usize, from: Handle, x: usize, y: usize, width: usize, height: usize)
        => copy_rows(End::Array(to, [to_x, to_y, 0]), End::Array(from, [x, y, 0]), width, height);
}
