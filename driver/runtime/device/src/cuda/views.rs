//! Tensor maps, textures and surfaces over a buffer.
//!
//! A texture or a surface lies in a CUDA array, whose layout is the GPU's secret. So the buffer is copied to
//! one before the launch, and a surface's is copied back after it.

#![allow(unsafe_code)]

use std::{mem, ptr};

use cudarc::driver::sys::{
    CU_TRSF_NORMALIZED_COORDINATES, CU_TRSF_READ_AS_INTEGER, CUDA_ARRAY3D_DESCRIPTOR,
    CUDA_ARRAY3D_LAYERED, CUDA_ARRAY3D_SURFACE_LDST, CUDA_MEMCPY3D, CUDA_RESOURCE_DESC,
    CUDA_TEXTURE_DESC, CUaddress_mode, CUarray, CUarray_format, CUfilter_mode, CUmemorytype,
    CUresourcetype, CUtensorMap,
};
use kpipe_formats::code::Code;
use kpipe_formats::view::{Addressing, Channel, Layout, Sampling, TensorMap, Texture, View};

use super::calls::{self, Error};
use crate::device::Fault;

/// What a launch holds of the driver's for one view. Its context must be current until it is dropped.
#[derive(Default)]
pub struct Held {
    /// What the kernel gets.
    pub parameter: Vec<u8>,
    texture: Option<u64>,
    surface: Option<u64>,
    array: Option<Array>,
}

impl Held {
    pub fn new(address: u64, view: &View) -> Result<Self, Fault> {
        let mut held = Self::default();
        let mut handle = 0;
        match view {
            View::TensorMap(map) => {
                held.parameter = encode(address, map)?;
                return Ok(held);
            }
            View::Texture(texture, sampling) => {
                let resource = held.resource(address, texture, 0)?;
                let description = describe(texture, sampling)?;
                // SAFETY: both descriptions are whole, and the resource outlives the object.
                unsafe {
                    calls::cuTexObjectCreate(&mut handle, &resource, &description, ptr::null())
                }?;
                held.texture = Some(handle);
            }
            View::Surface(texture) => {
                let resource = held.resource(address, texture, CUDA_ARRAY3D_SURFACE_LDST)?;
                // SAFETY: likewise.
                unsafe { calls::cuSurfObjectCreate(&mut handle, &resource) }?;
                held.surface = Some(handle);
            }
            _ => return Err(unknown()),
        }
        held.parameter = handle.to_le_bytes().into();
        Ok(held)
    }

    /// Gives the buffer what the kernel wrote.
    pub fn finish(self) -> Result<(), Error> {
        match (&self.array, self.surface) {
            (Some(array), Some(_)) => array.copy(
                CUmemorytype::CU_MEMORYTYPE_ARRAY,
                CUmemorytype::CU_MEMORYTYPE_DEVICE,
            ),
            _ => Ok(()),
        }
    }

    fn resource(
        &mut self,
        address: u64,
        texture: &Texture,
        flags: u32,
    ) -> Result<CUDA_RESOURCE_DESC, Fault> {
        // SAFETY: zeros are a valid description, of a null array.
        let mut resource: CUDA_RESOURCE_DESC = unsafe { mem::zeroed() };
        if texture.layout == Layout::Linear && flags == 0 {
            resource.resType = CUresourcetype::CU_RESOURCE_TYPE_LINEAR;
            resource.res.linear.devPtr = address;
            resource.res.linear.format = format(texture.channel)?;
            resource.res.linear.numChannels = texture.channels;
            resource.res.linear.sizeInBytes =
                texture.size[0] as usize * texture.texel_bytes() as usize;
            return Ok(resource);
        }
        let array = self.array.insert(Array::new(address, texture, flags)?);
        array.copy(
            CUmemorytype::CU_MEMORYTYPE_DEVICE,
            CUmemorytype::CU_MEMORYTYPE_ARRAY,
        )?;
        resource.res.array.hArray = array.handle();
        Ok(resource)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // SAFETY: each is this one's own, and is destroyed once. A failure can only repeat a reported fault.
        unsafe {
            let _ = self
                .texture
                .map(|texture| calls::cuTexObjectDestroy(texture));
            let _ = self
                .surface
                .map(|surface| calls::cuSurfObjectDestroy(surface));
            let _ = self
                .array
                .as_ref()
                .map(|array| calls::cuArrayDestroy(array.handle()));
        }
    }
}

struct Array {
    handle: usize,
    /// Of the buffer that it is a copy of.
    address: u64,
    /// Bytes in a row, rows in a slice, and slices.
    extent: [usize; 3],
}

impl Array {
    fn new(address: u64, texture: &Texture, mut flags: u32) -> Result<Self, Fault> {
        // The driver takes 0 for an axis that is not there, and layers as the depth.
        let mut size =
            [0, 1, 2].map(|axis| texture.size.get(axis).map_or(0, |&extent| extent as usize));
        if texture.layout == Layout::Layered {
            flags |= CUDA_ARRAY3D_LAYERED;
            size.swap(texture.size.len() - 1, 2);
        }
        let description = CUDA_ARRAY3D_DESCRIPTOR {
            Width: size[0],
            Height: size[1],
            Depth: size[2],
            Format: format(texture.channel)?,
            NumChannels: texture.channels,
            Flags: flags,
        };
        let mut handle = ptr::null_mut();
        // SAFETY: `handle` is writable, and the description is whole.
        unsafe { calls::cuArray3DCreate(&mut handle, &description) }?;
        Ok(Self {
            handle: handle.expose_provenance(),
            address,
            extent: [
                size[0] * texture.texel_bytes() as usize,
                size[1].max(1),
                size[2].max(1),
            ],
        })
    }

    fn handle(&self) -> CUarray {
        ptr::with_exposed_provenance_mut(self.handle)
    }

    /// Each side's type tells the driver whether to take its array or its address.
    fn copy(&self, from: CUmemorytype, to: CUmemorytype) -> Result<(), Error> {
        let [row_bytes, rows, slices] = self.extent;
        let copy = CUDA_MEMCPY3D {
            srcXInBytes: 0,
            srcY: 0,
            srcZ: 0,
            srcLOD: 0,
            srcMemoryType: from,
            srcHost: ptr::null(),
            srcDevice: self.address,
            srcArray: self.handle(),
            reserved0: ptr::null_mut(),
            srcPitch: row_bytes,
            srcHeight: rows,
            dstXInBytes: 0,
            dstY: 0,
            dstZ: 0,
            dstLOD: 0,
            dstMemoryType: to,
            dstHost: ptr::null_mut(),
            dstDevice: self.address,
            dstArray: self.handle(),
            reserved1: ptr::null_mut(),
            dstPitch: row_bytes,
            dstHeight: rows,
            WidthInBytes: row_bytes,
            Height: rows,
            Depth: slices,
        };
        // SAFETY: neither side is the host's memory, and the driver checks the device's itself.
        unsafe { calls::cuMemcpy3D(&copy) }
    }
}

fn encode(address: u64, map: &TensorMap) -> Result<Vec<u8>, Fault> {
    const NO_INTERLEAVE: u32 = 0;
    const NO_L2_PROMOTION: u32 = 0;
    map.check(u64::MAX)
        .map_err(|problem| Fault::of(Code::InvalidLaunch, problem))?;
    let swizzle = match map.swizzle_bytes {
        32 => 1,
        64 => 2,
        128 => 3,
        _ => 0,
    };
    let mut encoded = CUtensorMap { opaque: [0; 16] };
    // SAFETY: the check above has seen that each list is as long as the rank asks.
    unsafe {
        calls::cuTensorMapEncodeTiled(
            &mut encoded,
            map.element as u32,
            map.shape.len() as u32,
            address,
            map.shape.as_ptr(),
            map.strides.as_ptr(),
            map.tile.as_ptr(),
            map.steps.as_ptr(),
            NO_INTERLEAVE,
            swizzle,
            NO_L2_PROMOTION,
            map.fills_with_nan.into(),
        )
    }?;
    Ok(encoded.opaque.map(u64::to_le_bytes).concat())
}

fn describe(texture: &Texture, sampling: &Sampling) -> Result<CUDA_TEXTURE_DESC, Fault> {
    // SAFETY: zeros are a valid description, with the nearest texel and no flags.
    let mut description: CUDA_TEXTURE_DESC = unsafe { mem::zeroed() };
    for (mode, addressing) in description.addressMode.iter_mut().zip(sampling.addressing) {
        *mode = match addressing {
            Addressing::Wrap => CUaddress_mode::CU_TR_ADDRESS_MODE_WRAP,
            Addressing::Clamp => CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP,
            Addressing::Mirror => CUaddress_mode::CU_TR_ADDRESS_MODE_MIRROR,
            Addressing::Border => CUaddress_mode::CU_TR_ADDRESS_MODE_BORDER,
            _ => return Err(unknown()),
        };
    }
    if sampling.interpolates {
        description.filterMode = CUfilter_mode::CU_TR_FILTER_MODE_LINEAR;
    }
    if sampling.normalized_coordinates {
        description.flags |= CU_TRSF_NORMALIZED_COORDINATES;
    }
    if !sampling.normalized_values && !texture.channel.is_float() {
        description.flags |= CU_TRSF_READ_AS_INTEGER;
    }
    Ok(description)
}

fn format(channel: Channel) -> Result<CUarray_format, Fault> {
    Ok(match channel {
        Channel::U8 => CUarray_format::CU_AD_FORMAT_UNSIGNED_INT8,
        Channel::U16 => CUarray_format::CU_AD_FORMAT_UNSIGNED_INT16,
        Channel::U32 => CUarray_format::CU_AD_FORMAT_UNSIGNED_INT32,
        Channel::I8 => CUarray_format::CU_AD_FORMAT_SIGNED_INT8,
        Channel::I16 => CUarray_format::CU_AD_FORMAT_SIGNED_INT16,
        Channel::I32 => CUarray_format::CU_AD_FORMAT_SIGNED_INT32,
        Channel::F16 => CUarray_format::CU_AD_FORMAT_HALF,
        Channel::F32 => CUarray_format::CU_AD_FORMAT_FLOAT,
        _ => return Err(unknown()),
    })
}

fn unknown() -> Fault {
    Fault::of(
        Code::Unsupported,
        "kpipe can't give a GPU this kind of view",
    )
}
