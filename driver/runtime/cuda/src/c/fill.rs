//! Fills of one, two and three dimensions.

use cudarc::driver::sys::CUDA_MEMSET_NODE_PARAMS;
use cudarc::runtime::sys::{cudaExtent, cudaPitchedPtr};

use super::copy::work_calls;
use super::prelude::*;
use crate::gpu::Gpu;
use crate::gpu::copy::{Fill, Side};

fn rows(
    _gpu: &mut Gpu,
    to: u64,
    pitch: usize,
    pattern: &[u8],
    width: usize,
    height: usize,
) -> Outcome<Work> {
    let fill = Fill::rows(to, pitch, pattern, width, height);
    valid(height <= 1 || fill.extent[0] <= pitch)?;
    Ok(Work::Fill(fill))
}

fn row(gpu: &mut Gpu, to: u64, pattern: &[u8], count: usize) -> Outcome<Work> {
    rows(gpu, to, 0, pattern, count, 1)
}

fn slices(_gpu: &mut Gpu, to: cudaPitchedPtr, value: u8, extent: cudaExtent) -> Outcome<Work> {
    Ok(Work::Fill(Fill {
        to: Side::device(to.ptr as u64).pitched(to.pitch, to.ysize),
        pattern: vec![value],
        extent: [extent.width, extent.height, extent.depth],
    }))
}

/// The runtime's struct is the same.
pub fn of_node(gpu: &mut Gpu, params: In<CUDA_MEMSET_NODE_PARAMS>) -> Outcome<Work> {
    let it = params.get()?;
    valid(matches!(it.elementSize, 1 | 2 | 4))?;
    let pattern = &it.value.to_le_bytes()[..it.elementSize as usize];
    rows(gpu, it.dst, it.pitch, pattern, it.width, it.height)
}

work_calls! {
    cudaMemset | cudaMemsetAsync (to: u64, value: i32, count: usize)
        => row(to, &[value as u8], count);
    cuMemsetD8_v2 | cuMemsetD8Async (to: u64, value: u32, count: usize)
        => row(to, &[value as u8], count);
    cuMemsetD16_v2 | cuMemsetD16Async (to: u64, value: u32, count: usize)
        => row(to, &(value as u16).to_le_bytes(), count);
    cuMemsetD32_v2 | cuMemsetD32Async (to: u64, value: u32, count: usize)
        => row(to, &value.to_le_bytes(), count);

    cudaMemset2D | cudaMemset2DAsync (to: u64, pitch: usize, value: i32, width: usize, height: usize)
        => rows(to, pitch, &[value as u8], width, height);
    cuMemsetD2D8_v2 | cuMemsetD2D8Async (to: u64, pitch: usize, value: u32, width: usize, height: usize)
        => rows(to, pitch, &[value as u8], width, height);
    cuMemsetD2D16_v2 | cuMemsetD2D16Async (to: u64, pitch: usize, value: u32, width: usize, height: usize)
        => rows(to, pitch, &(value as u16).to_le_bytes(), width, height);
    cuMemsetD2D32_v2 | cuMemsetD2D32Async (to: u64, pitch: usize, value: u32, width: usize, height: usize)
        => rows(to, pitch, &value.to_le_bytes(), width, height);

    cudaMemset3D | cudaMemset3DAsync (to: cudaPitchedPtr, value: i32, extent: cudaExtent)
        => slices(to, value as u8, extent);
}

exports!(
    #[also(cuStreamWriteValue32)]
    fn cuStreamWriteValue32_v2(gpu: Live, stream: Handle, to: u64, value: u32) {
        cuMemsetD32Async(gpu, to, value, 1, stream)
    }

    #[also(cuStreamWriteValue64)]
    fn cuStreamWriteValue64_v2(gpu: Live, stream: Handle, to: u64, value: u64) {
        let work = row(&mut gpu, to, &value.to_le_bytes(), 1)?;
        gpu.enqueue(stream, work)
    }
);
