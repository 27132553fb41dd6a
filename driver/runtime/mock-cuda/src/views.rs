//! The C functions for arrays, texture and surface objects, and tensor maps.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::slice;

use kpipe_core::view::{
    Addressing, Channel, Layout, Sampling, TensorElement, TensorMap, Texture, View,
};

use crate::driver::Context;
use crate::exports::{assert_exported, call, store};
use crate::status::{Status, require};

const LAYERED: u32 = 1;
const FOR_SURFACES: u32 = 2;
const ARRAY_RESOURCE: u32 = 0;
const LINEAR_RESOURCE: u32 = 2;
const DEVICE_MEMORY: u32 = 2;
const ARRAY_MEMORY: u32 = 3;
const READ_AS_INTEGER: u32 = 1;
const NORMALIZED_COORDINATES: u32 = 2;

/// Its handle is the address of its texels.
pub struct Array {
    texture: Texture,
    /// Bytes in a row, rows and slices.
    extent: [usize; 3],
    is_for_surfaces: bool,
}

#[repr(C)]
struct ArrayDescription {
    size: [usize; 3],
    format: u32,
    channels: u32,
    flags: u32,
}

#[repr(C)]
struct Resource {
    kind: u32,
    array_or_address: u64,
    format: u32,
    channels: u32,
    bytes: usize,
}

#[repr(C)]
struct TextureDescription {
    addressing: [u32; 3],
    filter: u32,
    flags: u32,
}

#[repr(C)]
struct CopySide {
    origin_and_level: [usize; 4],
    memory: u32,
    host: usize,
    address: u64,
    array: u64,
    reserved: usize,
    pitch: usize,
    height: usize,
}

#[repr(C)]
struct Copy {
    from: CopySide,
    to: CopySide,
    extent: [usize; 3],
}

fn pick<T: Clone>(known: &[T], index: u32) -> Result<T, Status> {
    known
        .get(index as usize)
        .cloned()
        .ok_or(Status::InvalidValue)
}

fn channel(format: u32) -> Result<Channel, Status> {
    match format {
        1..=3 => pick(&[Channel::U8, Channel::U16, Channel::U32], format - 1),
        8..=10 => pick(&[Channel::I8, Channel::I16, Channel::I32], format - 8),
        0x10 => Ok(Channel::F16),
        0x20 => Ok(Channel::F32),
        _ => Err(Status::InvalidValue),
    }
}

fn array(context: &Context, handle: u64) -> Result<&Array, Status> {
    context.arrays.get(&handle).ok_or(Status::InvalidHandle)
}

fn create_object(context: &mut Context, address: u64, view: &View) -> Result<u64, Status> {
    let handle = context.create_view(address, view)?.try_into();
    handle
        .map(u64::from_le_bytes)
        .map_err(|_| Status::InvalidValue)
}

#[unsafe(no_mangle)]
extern "C" fn cuArray3DCreate_v2(handle: Option<&mut u64>, description: &ArrayDescription) -> u32 {
    call("cuArray3DCreate", |driver| {
        let ArrayDescription {
            size,
            format,
            channels,
            flags,
        } = *description;
        let is_layered = flags & LAYERED != 0;
        let is_valid = if is_layered {
            size[2] > 0
        } else {
            size[1] > 0 || size[2] == 0
        };
        require(is_valid && size[0] > 0, Status::InvalidValue)?;
        let extents = size
            .iter()
            .filter(|&&extent| extent > 0)
            .map(|&extent| extent as u32);
        let mut texture = Texture::new(channel(format)?, channels, extents.collect());
        if is_layered {
            texture.layout = Layout::Layered;
        }
        let array = Array {
            extent: [
                size[0] * texture.texel_bytes() as usize,
                size[1].max(1),
                size[2].max(1),
            ],
            texture,
            is_for_surfaces: flags & FOR_SURFACES != 0,
        };
        let context = driver.current()?;
        let address = context.alloc(array.extent.iter().product())?;
        context.arrays.insert(address, array);
        store(handle, address)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuArrayDestroy(handle: u64) -> u32 {
    call("cuArrayDestroy", |driver| {
        let context = driver.current()?;
        context
            .arrays
            .remove(&handle)
            .ok_or(Status::InvalidHandle)?;
        context.free(handle)
    })
}

/// Takes only whole arrays, and dense memory.
#[unsafe(no_mangle)]
extern "C" fn cuMemcpy3D_v2(copy: &Copy) -> u32 {
    call("cuMemcpy3D", |driver| {
        let context = driver.current()?;
        let address = |side: &CopySide| {
            let is_dense = [side.pitch, side.height] == copy.extent[..2];
            match side.memory {
                _ if side.origin_and_level != [0; 4] || side.reserved != 0 => {
                    Err(Status::InvalidValue)
                }
                DEVICE_MEMORY if is_dense => Ok(side.address),
                ARRAY_MEMORY if array(context, side.array)?.extent == copy.extent => Ok(side.array),
                _ => Err(Status::InvalidValue),
            }
        };
        let (from, to) = (address(&copy.from)?, address(&copy.to)?);
        let mut bytes = vec![0; copy.extent.iter().product()];
        context.read(from, &mut bytes)?;
        context.write(to, &bytes)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuTexObjectCreate(
    object: Option<&mut u64>,
    resource: &Resource,
    description: &TextureDescription,
    reinterpretation: *const c_void,
) -> u32 {
    call("cuTexObjectCreate", |driver| {
        require(reinterpretation.is_null(), Status::InvalidValue)?;
        let context = driver.current()?;
        let texture = match resource.kind {
            ARRAY_RESOURCE => array(context, resource.array_or_address)?.texture.clone(),
            LINEAR_RESOURCE => {
                let mut texture =
                    Texture::new(channel(resource.format)?, resource.channels, Vec::new());
                texture
                    .size
                    .push(resource.bytes as u32 / texture.texel_bytes());
                texture.layout = Layout::Linear;
                texture
            }
            _ => return Err(Status::InvalidValue),
        };
        let modes = [
            Addressing::Wrap,
            Addressing::Clamp,
            Addressing::Mirror,
            Addressing::Border,
        ];
        let mut sampling = Sampling::default();
        for (addressing, mode) in sampling.addressing.iter_mut().zip(description.addressing) {
            *addressing = pick(&modes, mode)?;
        }
        sampling.interpolates = pick(&[false, true], description.filter)?;
        sampling.normalized_coordinates = description.flags & NORMALIZED_COORDINATES != 0;
        // Unasked, the driver turns small integers into floats.
        let is_small_integer = !texture.channel.is_float() && texture.channel.bytes() < 4;
        sampling.normalized_values = is_small_integer && description.flags & READ_AS_INTEGER == 0;
        let view = View::Texture(texture, sampling);
        store(
            object,
            create_object(context, resource.array_or_address, &view)?,
        )
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuSurfObjectCreate(object: Option<&mut u64>, resource: &Resource) -> u32 {
    call("cuSurfObjectCreate", |driver| {
        let context = driver.current()?;
        let array = array(context, resource.array_or_address)?;
        require(
            resource.kind == ARRAY_RESOURCE && array.is_for_surfaces,
            Status::InvalidValue,
        )?;
        let view = View::Surface(array.texture.clone());
        store(
            object,
            create_object(context, resource.array_or_address, &view)?,
        )
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuTexObjectDestroy(object: u64) -> u32 {
    call("cuTexObjectDestroy", |driver| {
        driver
            .current()
            .map(|context| context.destroy_object(object))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuSurfObjectDestroy(object: u64) -> u32 {
    call("cuSurfObjectDestroy", |driver| {
        driver
            .current()
            .map(|context| context.destroy_object(object))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuTensorMapEncodeTiled(
    encoded: &mut [u8; 128],
    element: u32,
    rank: u32,
    address: u64,
    shape: *const u64,
    strides: *const u64,
    tile: *const u32,
    steps: *const u32,
    interleave: u32,
    swizzle: u32,
    l2_promotion: u32,
    fill: u32,
) -> u32 {
    use TensorElement::{Bf16, F16, F32, F64, I32, I64, U8, U16, U32, U64};
    call("cuTensorMapEncodeTiled", |driver| {
        assert_exported(driver, "cuTensorMapEncodeTiled");
        let is_aligned = encoded.as_ptr().addr().is_multiple_of(64);
        require(
            is_aligned && (1..=5).contains(&rank) && interleave == 0 && l2_promotion < 4,
            Status::InvalidValue,
        )?;
        let element = pick(&[U8, U16, U32, I32, U64, I64, F16, F32, F64, Bf16], element)?;
        let rank = rank as usize;
        let mut map = TensorMap::new(element, Vec::new(), Vec::new());
        // SAFETY: the caller gives a number for each dimension, but no stride for the innermost.
        unsafe {
            map.shape = slice::from_raw_parts(shape, rank).into();
            map.strides = slice::from_raw_parts(strides, rank - 1).into();
            map.tile = slice::from_raw_parts(tile, rank).into();
            map.steps = slice::from_raw_parts(steps, rank).into();
        }
        map.swizzle_bytes = pick(&[0, 32, 64, 128], swizzle)?;
        map.fills_with_nan = pick(&[false, true], fill)?;
        encoded.copy_from_slice(
            &driver
                .current()?
                .create_view(address, &View::TensorMap(map))?,
        );
        Ok(())
    })
}
