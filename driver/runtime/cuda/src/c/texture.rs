//! Texture and surface objects.

use cudarc::driver::sys::CUresourcetype::*;
use cudarc::driver::sys::{
    CU_TRSF_NORMALIZED_COORDINATES, CU_TRSF_READ_AS_INTEGER, CU_TRSF_SRGB, CUDA_RESOURCE_DESC,
    CUDA_TEXTURE_DESC,
};
use cudarc::runtime::sys::{cudaResourceDesc, cudaTextureDesc};
use kpipe_core::view::{Addressing, Sampling};

use super::array::{drivers_format, runtimes_format};
use super::prelude::*;
use crate::gpu::Gpu;
use crate::gpu::texture::Resource;

const ARRAY: u32 = CU_RESOURCE_TYPE_ARRAY as u32;
const LINEAR: u32 = CU_RESOURCE_TYPE_LINEAR as u32;
const PITCHED: u32 = CU_RESOURCE_TYPE_PITCH2D as u32;
/// By `CUaddress_mode`.
const ADDRESSING: [Addressing; 4] = [
    Addressing::Wrap,
    Addressing::Clamp,
    Addressing::Mirror,
    Addressing::Border,
];

fn drivers_resource(description: &CUDA_RESOURCE_DESC) -> Outcome<Resource> {
    // SAFETY: only the member that `resType` names is used.
    let (array, linear, rows) = unsafe {
        (
            &description.res.array,
            &description.res.linear,
            &description.res.pitch2D,
        )
    };
    Ok(match number(&description.resType) {
        ARRAY => Resource::Array(array.hArray.into()),
        LINEAR => Resource::Linear {
            address: linear.devPtr,
            format: drivers_format(&linear.format, linear.numChannels)?,
            bytes: linear.sizeInBytes,
        },
        PITCHED => Resource::Pitched {
            address: rows.devPtr,
            format: drivers_format(&rows.format, rows.numChannels)?,
            extent: [rows.width, rows.height],
            pitch: rows.pitchInBytes,
        },
        _ => return Err(Status::INVALID_VALUE),
    })
}

fn runtimes_resource(description: &cudaResourceDesc) -> Outcome<Resource> {
    // SAFETY: only the member that `resType` names is used.
    let (array, linear, rows) = unsafe {
        (
            &description.res.array,
            &description.res.linear,
            &description.res.pitch2D,
        )
    };
    Ok(match number(&description.resType) {
        ARRAY => Resource::Array(array.array.into()),
        LINEAR => Resource::Linear {
            address: linear.devPtr as u64,
            format: runtimes_format(&linear.desc)?,
            bytes: linear.sizeInBytes,
        },
        PITCHED => Resource::Pitched {
            address: rows.devPtr as u64,
            format: runtimes_format(&rows.desc)?,
            extent: [rows.width, rows.height],
            pitch: rows.pitchInBytes,
        },
        _ => return Err(Status::INVALID_VALUE),
    })
}

/// What the two interfaces' structs have in common.
fn sampling<Mode>(
    modes: &[Mode; 3],
    filter: u32,
    border: [f32; 4],
    is_srgb: bool,
    view: usize,
) -> Outcome<Sampling> {
    let mut sampling = Sampling::default();
    for (addressing, mode) in sampling.addressing.iter_mut().zip(modes) {
        *addressing = *ADDRESSING
            .get(number(mode) as usize)
            .ok_or(Status::INVALID_VALUE)?;
    }
    valid(filter <= 1)?;
    sampling.interpolates = filter == 1;
    if sampling.addressing.contains(&Addressing::Border) && border != [0.0; 4] {
        Err(unsupported("a texture's border colour"))
    } else if is_srgb {
        Err(unsupported("an sRGB texture"))
    } else if view != 0 {
        Err(unsupported("a texture's resource view"))
    } else {
        Ok(sampling)
    }
}

fn keep(gpu: &mut Gpu, view: u64, descriptions: Vec<Vec<u8>>) -> Outcome<u64> {
    gpu.views.get_mut(Handle(view as usize))?.descriptions = descriptions;
    Ok(view)
}

fn give_description<T>(gpu: &Gpu, out: Out<T>, view: Handle, index: usize) -> Outcome {
    let kept = gpu
        .views
        .get(view)
        .ok()
        .and_then(|view| view.descriptions.get(index));
    let kept = kept.filter(|bytes| bytes.len() == size_of::<T>());
    out.bytes(1)?.write(kept.ok_or(Status::INVALID_VALUE)?);
    Ok(())
}

exports!(
    fn cuTexObjectCreate(
        gpu: Live,
        out: Out<u64>,
        source: In<CUDA_RESOURCE_DESC>,
        texture: In<CUDA_TEXTURE_DESC>,
        view: usize,
    ) {
        let (resource, it) = (drivers_resource(source.get()?)?, texture.get()?);
        let is_srgb = it.flags & CU_TRSF_SRGB != 0;
        let mut sampling = sampling(
            &it.addressMode,
            number(&it.filterMode),
            it.borderColor,
            is_srgb,
            view,
        )?;
        let channel = gpu.format_of(&resource)?.channel;
        sampling.normalized_coordinates = it.flags & CU_TRSF_NORMALIZED_COORDINATES != 0;
        sampling.normalized_values =
            it.flags & CU_TRSF_READ_AS_INTEGER == 0 && !channel.is_float() && channel.bytes() <= 2;
        out.set_with(|| {
            let view = gpu.create_texture(&resource, sampling)?;
            keep(&mut gpu, view, vec![source.to_bytes(), texture.to_bytes()])
        })
    }

    fn cudaCreateTextureObject(
        gpu: Live,
        out: Out<u64>,
        source: In<cudaResourceDesc>,
        texture: In<cudaTextureDesc>,
        view: usize,
    ) {
        let (resource, it) = (runtimes_resource(source.get()?)?, texture.get()?);
        let mut sampling = sampling(
            &it.addressMode,
            number(&it.filterMode),
            it.borderColor,
            it.sRGB != 0,
            view,
        )?;
        sampling.normalized_coordinates = it.normalizedCoords != 0;
        sampling.normalized_values =
            number(&it.readMode) != 0 && !gpu.format_of(&resource)?.channel.is_float();
        out.set_with(|| {
            let view = gpu.create_texture(&resource, sampling)?;
            keep(&mut gpu, view, vec![source.to_bytes(), texture.to_bytes()])
        })
    }

    fn cuSurfObjectCreate(gpu: Live, out: Out<u64>, source: In<CUDA_RESOURCE_DESC>) {
        out.set_with(|| {
            let view = gpu.create_surface(&drivers_resource(source.get()?)?)?;
            keep(&mut gpu, view, vec![source.to_bytes()])
        })
    }

    fn cudaCreateSurfaceObject(gpu: Live, out: Out<u64>, source: In<cudaResourceDesc>) {
        out.set_with(|| {
            let view = gpu.create_surface(&runtimes_resource(source.get()?)?)?;
            keep(&mut gpu, view, vec![source.to_bytes()])
        })
    }

    #[also(
        cuSurfObjectDestroy,
        cudaDestroyTextureObject,
        cudaDestroySurfaceObject
    )]
    fn cuTexObjectDestroy(gpu: Healthy, view: u64) {
        gpu.destroy_view(view)
    }

    #[also(cuSurfObjectGetResourceDesc)]
    fn cuTexObjectGetResourceDesc(gpu: Healthy, out: Out<CUDA_RESOURCE_DESC>, view: Handle) {
        give_description(&gpu, out, view, 0)
    }

    #[also(cudaGetSurfaceObjectResourceDesc)]
    fn cudaGetTextureObjectResourceDesc(gpu: Healthy, out: Out<cudaResourceDesc>, view: Handle) {
        give_description(&gpu, out, view, 0)
    }

    fn cuTexObjectGetTextureDesc(gpu: Healthy, out: Out<CUDA_TEXTURE_DESC>, view: Handle) {
        give_description(&gpu, out, view, 1)
    }

    fn cudaGetTextureObjectTextureDesc(gpu: Healthy, out: Out<cudaTextureDesc>, view: Handle) {
        give_description(&gpu, out, view, 1)
    }
);
