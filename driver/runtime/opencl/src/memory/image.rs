//! Makes and describes images. On the device, their pixels lie without padding.

use std::sync::Arc;

use kpipe_formats::image::Image;
use opencl_sys::*;

use super::transfer::{Direction, Window, exchange};
use super::{Allocation, Flags, Memory, format, read_properties};
use crate::c::{Host, In};
use crate::context::Context;
use crate::device::{DEVICE, IMAGE_BUFFER_PIXELS, IMAGE_DEPTH, IMAGE_SIDE};
use crate::handle::{Object, Raw, hand_out};
use crate::info::Info;
use crate::{Result, require};

/// What makes a memory object an image.
pub struct Picture {
    pub kind: cl_mem_object_type,
    pub image: Image,
    /// In pixels. Layers take the first axis that the image doesn't use.
    extent: [usize; 3],
    /// Along the second and the third axis, where it is mapped.
    pub(super) host_pitch: [usize; 2],
    descriptor: Allocation,
}

impl Picture {
    pub fn pixel_bytes(&self) -> usize {
        format::pixel_bytes(&self.image)
    }

    /// What a kernel gets for it.
    pub fn descriptor_address(&self) -> u64 {
        self.descriptor.address
    }

    /// The box of some pixels, on the device or with `pitch` elsewhere.
    pub(super) fn window(
        &self,
        origin: [usize; 3],
        size: [usize; 3],
        pitch: Option<[usize; 2]>,
    ) -> Result<Window> {
        let fits = |axis: usize| origin[axis].saturating_add(size[axis]) <= self.extent[axis];
        require((0..3).all(fits), CL_INVALID_VALUE)?;
        let in_bytes = |[x, y, z]: [usize; 3]| [x * self.pixel_bytes(), y, z];
        let [row, height, _] = in_bytes(self.extent);
        Window::new(
            in_bytes(origin),
            in_bytes(size),
            pitch.unwrap_or([row, row * height]),
        )
    }

    /// The row and slice pitches where it is mapped, as the specification counts them.
    pub(super) fn told_pitch(&self) -> [usize; 2] {
        let [second, third] = self.host_pitch;
        match self.kind {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => [second, second],
            CL_MEM_OBJECT_IMAGE2D_ARRAY | CL_MEM_OBJECT_IMAGE3D => [second, third],
            _ => [second, 0],
        }
    }
}

impl Memory {
    /// A kernel notes its misuse of an image in the descriptor, so this is also needed after a fault.
    pub fn write_descriptor(&self) -> Result<()> {
        let Some(picture) = &self.picture else {
            return Ok(());
        };
        let bytes = kpipe_device::image_descriptor(&picture.image, self.address());
        self.context.drive(false, |device| {
            device.write(picture.descriptor.address, &bytes)
        })
    }
}

/// A box of bytes on the host, with the pitches that a program gave for an image of this kind.
pub(super) fn host_window(
    kind: cl_mem_object_type,
    size: [usize; 3],
    row: usize,
    slice: usize,
) -> Result<Window> {
    let pitch = match kind {
        // Each layer is one row.
        CL_MEM_OBJECT_IMAGE1D_ARRAY if slice != 0 => {
            require(
                slice >= row && (row == 0 || row >= size[0]),
                CL_INVALID_VALUE,
            )?;
            [slice, 0]
        }
        CL_MEM_OBJECT_IMAGE2D_ARRAY | CL_MEM_OBJECT_IMAGE3D => [row, slice],
        _ => [row, 0],
    };
    Window::new([0; 3], size, pitch)
}

/// The size along each axis that it has, and the number of its layers.
fn shape(description: &cl_image_desc) -> Result<(Vec<u32>, Option<u32>)> {
    let cl_image_desc {
        image_width: width,
        image_height: height,
        image_depth: depth,
        image_array_size: layers,
        ..
    } = *description;
    let (size, most, layers) = match description.image_type {
        CL_MEM_OBJECT_IMAGE1D => (vec![width], IMAGE_SIDE, None),
        CL_MEM_OBJECT_IMAGE1D_BUFFER => (vec![width], IMAGE_BUFFER_PIXELS, None),
        CL_MEM_OBJECT_IMAGE1D_ARRAY => (vec![width], IMAGE_SIDE, Some(layers)),
        CL_MEM_OBJECT_IMAGE2D => (vec![width, height], IMAGE_SIDE, None),
        CL_MEM_OBJECT_IMAGE2D_ARRAY => (vec![width, height], IMAGE_SIDE, Some(layers)),
        CL_MEM_OBJECT_IMAGE3D => (vec![width, height, depth], IMAGE_DEPTH, None),
        _ => return Err(CL_INVALID_IMAGE_DESCRIPTOR),
    };
    let is_plain = description.num_mip_levels == 0 && description.num_samples == 0;
    require(
        is_plain && !size.contains(&0) && layers != Some(0),
        CL_INVALID_IMAGE_DESCRIPTOR,
    )?;
    let fits = size.iter().all(|&side| side <= most) && layers <= Some(IMAGE_DEPTH);
    require(fits, CL_INVALID_IMAGE_SIZE)?;
    let size = size.into_iter().map(|side| side as u32).collect();
    Ok((size, layers.map(|layers| layers as u32)))
}

/// The memory of an image that is made from a buffer.
fn in_buffer(
    context: &Context,
    description: &cl_image_desc,
    flags: cl_mem_flags,
    bytes: usize,
) -> Result<Memory> {
    let buffer = Raw(description.buffer.addr()).get::<Memory>();
    let buffer = buffer.or(Err(CL_INVALID_IMAGE_DESCRIPTOR))?;
    // The device lacks `cl_khr_image2d_from_buffer`.
    require(
        description.image_type != CL_MEM_OBJECT_IMAGE2D,
        CL_INVALID_OPERATION,
    )?;
    let suits = description.image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER
        && buffer.picture.is_none()
        && buffer.context.check_same(context).is_ok()
        && bytes <= buffer.size;
    require(suits, CL_INVALID_IMAGE_DESCRIPTOR)?;
    Ok(buffer.part(buffer.flags.narrowed(flags)?, 0, bytes))
}

fn new(
    context: Raw,
    given_flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: Option<cl_image_desc>,
    host: Host,
) -> Result<Memory> {
    let (context, flags) = (context.get::<Context>()?, Flags::new(given_flags)?);
    let format = format.get().ok_or(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    let description = description.ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
    let kind = description.image_type;
    let (order, channel) = format::read(format, kind)?;
    let (size, layers) = shape(&description)?;
    let contents = flags.contents(host)?;
    let image = Image {
        size,
        layers,
        order,
        channel,
    };

    let (sides, pixel) = (image.extent(), format::pixel_bytes(&image));
    let extent = [0, 1, 2].map(|axis| sides.get(axis).map_or(1, |&side| side as usize));
    let size = [extent[0] * pixel, extent[1], extent[2]];
    let (row, slice) = (description.image_row_pitch, description.image_slice_pitch);
    let is_apart = description.buffer.is_null() && kind != CL_MEM_OBJECT_IMAGE1D_BUFFER;
    let may_have_pitch = contents.is_some() || !is_apart;
    require(
        row.is_multiple_of(pixel) && (may_have_pitch || [row, slice] == [0; 2]),
        CL_INVALID_IMAGE_DESCRIPTOR,
    )?;
    let given = host_window(kind, size, row, slice).or(Err(CL_INVALID_IMAGE_DESCRIPTOR))?;
    let (dense, bytes) = (Window::new([0; 3], size, [0; 2])?, size.iter().product());

    let mut memory = if is_apart {
        require(
            bytes as u64 <= DEVICE.most_allocation_bytes(),
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
        )?;
        let allocation = Arc::new(Allocation::new(&context, "image", bytes)?);
        Memory::new(context.clone(), flags, allocation)
    } else {
        in_buffer(&context, &description, given_flags, bytes)?
    };
    if let Some(host) = contents {
        exchange(&memory, dense, Direction::ToDevice, host, given)?;
        memory.host = Some(host).filter(|_| flags.uses_host());
    }
    let descriptor_bytes = kpipe_device::image_descriptor(&image, 0).len();
    memory.picture = Some(Picture {
        kind,
        image,
        extent,
        host_pitch: if flags.uses_host() {
            given.pitch
        } else {
            dense.pitch
        },
        descriptor: Allocation::new(&context, "image", descriptor_bytes)?,
    });
    memory.write_descriptor()?;
    Ok(memory)
}

pub fn create(
    context: Raw,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: Host,
) -> Result<Raw> {
    new(context, flags, format, description.get(), host).map(hand_out)
}

pub fn create_with_properties(
    context: Raw,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: Host,
) -> Result<Raw> {
    let properties = read_properties(properties)?;
    let mut image = new(context, flags, format, description.get(), host)?;
    image.properties = properties;
    Ok(hand_out(image))
}

/// OpenCL 1.1's calls have no descriptor, and another error for what would be wrong in one.
fn create_old(
    context: Raw,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    image_type: cl_mem_object_type,
    [image_width, image_height, image_depth]: [usize; 3],
    [image_row_pitch, image_slice_pitch]: [usize; 2],
    host: Host,
) -> Result<Raw> {
    let description = cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size: 0,
        image_row_pitch,
        image_slice_pitch,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: std::ptr::null_mut(),
    };
    match new(context, flags, format, Some(description), host) {
        Err(CL_INVALID_IMAGE_DESCRIPTOR) => Err(CL_INVALID_IMAGE_SIZE),
        other => other.map(hand_out),
    }
}

pub fn create_2d(
    context: Raw,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    row: usize,
    host: Host,
) -> Result<Raw> {
    let (kind, size) = (CL_MEM_OBJECT_IMAGE2D, [width, height, 1]);
    create_old(context, flags, format, kind, size, [row, 0], host)
}

pub fn create_3d(
    context: Raw,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row: usize,
    slice: usize,
    host: Host,
) -> Result<Raw> {
    require(depth > 1, CL_INVALID_IMAGE_SIZE)?;
    let (kind, size) = (CL_MEM_OBJECT_IMAGE3D, [width, height, depth]);
    create_old(context, flags, format, kind, size, [row, slice], host)
}

pub fn info(memory: Raw, name: cl_image_info) -> Result<Info> {
    let memory = memory.get::<Memory>()?;
    let picture = memory.picture.as_ref().ok_or(CL_INVALID_MEM_OBJECT)?;
    let image = &picture.image;
    let side = |axis: usize| image.size.get(axis).map_or(0, |&side| side as usize);
    Ok(match name {
        CL_IMAGE_FORMAT => Info::list([image.order as u32, image.channel as u32]),
        CL_IMAGE_ELEMENT_SIZE => picture.pixel_bytes().into(),
        CL_IMAGE_ROW_PITCH => picture.told_pitch()[0].into(),
        CL_IMAGE_SLICE_PITCH => picture.told_pitch()[1].into(),
        CL_IMAGE_WIDTH => side(0).into(),
        CL_IMAGE_HEIGHT => side(1).into(),
        CL_IMAGE_DEPTH => side(2).into(),
        CL_IMAGE_ARRAY_SIZE => (image.layers.unwrap_or(0) as usize).into(),
        CL_IMAGE_BUFFER => memory
            .parent
            .as_deref()
            .map(Memory::raw)
            .unwrap_or_default()
            .into(),
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => 0_u32.into(),
        _ => return Err(CL_INVALID_VALUE),
    })
}
