//! Reads, writes, copies and fills images.

use kpipe_formats::image::{ChannelOrder, Image};
use opencl_sys::*;

use super::buffer_commands::{Triple, buffer};
use super::image::host_window;
use super::transfer::{Direction, Region, Window, submit_copy, submit_exchange};
use super::{Memory, format};
use crate::c::{Host, In};
use crate::handle::Raw;
use crate::queue::Order;
use crate::{Result, require};

/// Some pixels of an image, and what they are like.
pub(super) fn pixels(
    order: &Order,
    image: Raw,
    origin: Triple,
    size: Triple,
) -> Result<(Region, Image)> {
    let memory = Memory::for_command(order, image)?;
    let picture = memory.picture.as_ref().ok_or(CL_INVALID_MEM_OBJECT)?;
    let (origin, size) = origin.get().zip(size.get()).ok_or(CL_INVALID_VALUE)?;
    let (window, image) = (picture.window(origin, size, None)?, picture.image.clone());
    Ok((Region::new(memory, window)?, image))
}

macro_rules! exchange_pixels {
    ($name:ident, $kind:expr, $direction:expr) => {
        pub fn $name(
            order: Order,
            image: Raw,
            is_blocking: cl_bool,
            origin: Triple,
            size: Triple,
            row: usize,
            slice: usize,
            host: Host,
        ) -> Result<()> {
            let (region, _) = pixels(&order, image, origin, size)?;
            let window = host_window(region.memory.kind(), region.window.size, row, slice)?;
            let order = order.blocking(is_blocking);
            submit_exchange(order, $kind, region, $direction, host, window)
        }
    };
}

exchange_pixels!(read, CL_COMMAND_READ_IMAGE, Direction::ToHost);
exchange_pixels!(write, CL_COMMAND_WRITE_IMAGE, Direction::ToDevice);

pub fn copy(
    order: Order,
    from: Raw,
    to: Raw,
    from_origin: Triple,
    to_origin: Triple,
    size: Triple,
) -> Result<()> {
    let (from, one) = pixels(&order, from, from_origin, size)?;
    let (to, other) = pixels(&order, to, to_origin, size)?;
    require(
        (one.order, one.channel) == (other.order, other.channel),
        CL_IMAGE_FORMAT_MISMATCH,
    )?;
    submit_copy(order, CL_COMMAND_COPY_IMAGE, from, to)
}

/// As many bytes of a buffer as some pixels have.
fn packed(order: &Order, memory: Raw, offset: usize, pixels: &Region) -> Result<Region> {
    let memory = buffer(order, memory)?;
    Region::new(
        memory,
        Window::new([offset, 0, 0], pixels.window.size, [0; 2])?,
    )
}

pub fn copy_to_buffer(
    order: Order,
    from: Raw,
    to: Raw,
    origin: Triple,
    size: Triple,
    offset: usize,
) -> Result<()> {
    let (from, _) = pixels(&order, from, origin, size)?;
    let to = packed(&order, to, offset, &from)?;
    submit_copy(order, CL_COMMAND_COPY_IMAGE_TO_BUFFER, from, to)
}

pub fn copy_from_buffer(
    order: Order,
    from: Raw,
    to: Raw,
    offset: usize,
    origin: Triple,
    size: Triple,
) -> Result<()> {
    let (to, _) = pixels(&order, to, origin, size)?;
    let from = packed(&order, from, offset, &to)?;
    submit_copy(order, CL_COMMAND_COPY_BUFFER_TO_IMAGE, from, to)
}

pub fn fill(order: Order, image: Raw, colour: In<u32>, origin: Triple, size: Triple) -> Result<()> {
    let (region, image) = pixels(&order, image, origin, size)?;
    let colour = match image.order {
        ChannelOrder::Depth => colour.get().map(|depth| [depth; 4]),
        _ => colour.cast().get(),
    };
    let pixel = format::encode(&image, colour.ok_or(CL_INVALID_VALUE)?);
    order.submit(CL_COMMAND_FILL_IMAGE, move |context| {
        region.fill(&pixel, context)
    })
}
