//! Arrays, and the two ways to spell a texel's format.

use cudarc::driver::sys::CUarray_format::{self, *};
use cudarc::driver::sys::{CUDA_ARRAY_DESCRIPTOR, CUDA_ARRAY3D_DESCRIPTOR};
use cudarc::runtime::sys::cudaChannelFormatKind::{self, *};
use cudarc::runtime::sys::{cudaChannelFormatDesc, cudaExtent};
use kpipe_core::view::Channel;

use super::prelude::*;
use crate::gpu::texture::Format;

const CHANNELS: [(Channel, CUarray_format, cudaChannelFormatKind); 8] = [
    (
        Channel::U8,
        CU_AD_FORMAT_UNSIGNED_INT8,
        cudaChannelFormatKindUnsigned,
    ),
    (
        Channel::U16,
        CU_AD_FORMAT_UNSIGNED_INT16,
        cudaChannelFormatKindUnsigned,
    ),
    (
        Channel::U32,
        CU_AD_FORMAT_UNSIGNED_INT32,
        cudaChannelFormatKindUnsigned,
    ),
    (
        Channel::I8,
        CU_AD_FORMAT_SIGNED_INT8,
        cudaChannelFormatKindSigned,
    ),
    (
        Channel::I16,
        CU_AD_FORMAT_SIGNED_INT16,
        cudaChannelFormatKindSigned,
    ),
    (
        Channel::I32,
        CU_AD_FORMAT_SIGNED_INT32,
        cudaChannelFormatKindSigned,
    ),
    (Channel::F16, CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat),
    (Channel::F32, CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat),
];

pub fn drivers_format(format: &CUarray_format, channels: u32) -> Outcome<Format> {
    let format = number(format);
    match CHANNELS.iter().find(|it| it.1 as u32 == format) {
        Some(&(channel, ..)) => Format::new(channel, channels),
        None if format > CU_AD_FORMAT_FLOAT as u32 => {
            Err(unsupported(&format!("the array format {format:#x}")))
        }
        None => Err(Status::INVALID_VALUE),
    }
}

pub fn runtimes_format(description: &cudaChannelFormatDesc) -> Outcome<Format> {
    let (kind, bits) = (
        number(&description.f),
        [description.x, description.y, description.z, description.w],
    );
    if kind > cudaChannelFormatKindNone as u32 {
        return Err(unsupported(&format!("the channel format kind {kind}")));
    }
    let channels = bits.iter().take_while(|&&it| it == bits[0]).count();
    require(
        bits[channels..].iter().all(|&it| it == 0),
        Status::INVALID_CHANNELS,
    )?;
    let found = CHANNELS
        .iter()
        .find(|it| it.2 as u32 == kind && it.0.bytes() * 8 == bits[0] as u32);
    Format::new(found.ok_or(Status::INVALID_CHANNELS)?.0, channels as u32)
}

fn spellings(format: Format) -> Outcome<(CUarray_format, cudaChannelFormatDesc)> {
    let found = CHANNELS.iter().find(|it| it.0 == format.channel);
    let &(channel, in_driver, f) = found.ok_or(Status::INVALID_VALUE)?;
    let [x, y, z, w] = [0, 1, 2, 3].map(|index| {
        if index < format.channels {
            channel.bytes() as i32 * 8
        } else {
            0
        }
    });
    Ok((in_driver, cudaChannelFormatDesc { x, y, z, w, f }))
}

/// A `cudaChannelFormatDesc` whose kind may be any number.
#[repr(C)]
struct ChannelDescription([i32; 5]);

// SAFETY: it stands in for the function of this name.
#[unsafe(no_mangle)]
extern "C" fn cudaCreateChannelDesc(
    x: i32,
    y: i32,
    z: i32,
    w: i32,
    kind: i32,
) -> ChannelDescription {
    ChannelDescription([x, y, z, w, kind])
}

exports!(
    fn cuArrayCreate_v2(gpu: Live, out: Out<Handle>, description: In<CUDA_ARRAY_DESCRIPTOR>) {
        let it = description.get()?;
        let format = drivers_format(&it.Format, it.NumChannels)?;
        out.set_with(|| gpu.create_array(format, [it.Width, it.Height, 0], 0))
    }

    fn cuArray3DCreate_v2(gpu: Live, out: Out<Handle>, description: In<CUDA_ARRAY3D_DESCRIPTOR>) {
        let it = description.get()?;
        let format = drivers_format(&it.Format, it.NumChannels)?;
        out.set_with(|| gpu.create_array(format, [it.Width, it.Height, it.Depth], it.Flags))
    }

    fn cudaMallocArray(
        gpu: Live,
        out: Out<Handle>,
        format: In<cudaChannelFormatDesc>,
        width: usize,
        height: usize,
        flags: u32,
    ) {
        cudaMalloc3DArray(
            gpu,
            out,
            format,
            cudaExtent {
                width,
                height,
                depth: 0,
            },
            flags,
        )
    }

    fn cudaMalloc3DArray(
        gpu: Live,
        out: Out<Handle>,
        format: In<cudaChannelFormatDesc>,
        extent: cudaExtent,
        flags: u32,
    ) {
        let format = runtimes_format(format.get()?)?;
        out.set_with(|| {
            gpu.create_array(format, [extent.width, extent.height, extent.depth], flags)
        })
    }

    #[also(cudaFreeArray)]
    fn cuArrayDestroy(gpu: Healthy, array: Handle) {
        if array == Handle::NULL && gpu.api == Api::Runtime {
            return Ok(());
        }
        gpu.destroy_array(array)
    }

    fn cuArrayGetDescriptor_v2(gpu: Healthy, out: Out<CUDA_ARRAY_DESCRIPTOR>, array: Handle) {
        let array = gpu.arrays.get(array)?;
        out.set(CUDA_ARRAY_DESCRIPTOR {
            Width: array.extent[0],
            Height: array.extent[1],
            Format: spellings(array.format)?.0,
            NumChannels: array.format.channels,
        })
    }

    fn cuArray3DGetDescriptor_v2(gpu: Healthy, out: Out<CUDA_ARRAY3D_DESCRIPTOR>, array: Handle) {
        let array = gpu.arrays.get(array)?;
        out.set(CUDA_ARRAY3D_DESCRIPTOR {
            Width: array.extent[0],
            Height: array.extent[1],
            Depth: array.extent[2],
            Format: spellings(array.format)?.0,
            NumChannels: array.format.channels,
            Flags: array.flags,
        })
    }

    fn cudaGetChannelDesc(gpu: Healthy, out: Out<cudaChannelFormatDesc>, array: Handle) {
        out.set(spellings(gpu.arrays.get(array)?.format)?.1)
    }

    fn cudaArrayGetInfo(
        gpu: Healthy,
        format: Out<cudaChannelFormatDesc>,
        extent: Out<[usize; 3]>,
        flags: Out<u32>,
        array: Handle,
    ) {
        let array = gpu.arrays.get(array)?;
        format.offer(spellings(array.format)?.1);
        extent.offer(array.extent);
        flags.offer(array.flags);
        Ok(())
    }
);
