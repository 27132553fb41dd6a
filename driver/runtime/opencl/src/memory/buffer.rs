//! Makes buffers and sub-buffers.

use opencl_sys::*;

use super::transfer::{Direction, Window, exchange};
use super::{Allocation, Flags, Memory, read_properties};
use crate::c::{Host, In};
use crate::context::Context;
use crate::device::{BASE_ALIGNMENT, DEVICE};
use crate::handle::{Raw, hand_out};
use crate::{Result, require};

fn new(context: Raw, flags: cl_mem_flags, size: usize, host: Host) -> Result<Memory> {
    let (context, flags) = (context.get::<Context>()?, Flags::new(flags)?);
    let sizes = 1..=DEVICE.most_allocation_bytes();
    require(sizes.contains(&(size as u64)), CL_INVALID_BUFFER_SIZE)?;
    let contents = flags.contents(host)?;
    let allocation = Allocation::new(&context, "buffer", size)?;
    let mut buffer = Memory::new(context, flags, allocation.into());
    if let Some(host) = contents {
        let whole = Window::range(0, size)?;
        exchange(&buffer, whole, Direction::ToDevice, host, whole)?;
    }
    buffer.host = contents.filter(|_| flags.uses_host());
    Ok(buffer)
}

pub fn create(context: Raw, flags: cl_mem_flags, size: usize, host: Host) -> Result<Raw> {
    new(context, flags, size, host).map(hand_out)
}

pub fn create_with_properties(
    context: Raw,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: Host,
) -> Result<Raw> {
    let properties = read_properties(properties)?;
    let mut buffer = new(context, flags, size, host)?;
    buffer.properties = properties;
    Ok(hand_out(buffer))
}

pub fn create_part(
    parent: Raw,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: In<cl_buffer_region>,
) -> Result<Raw> {
    let parent = parent.get::<Memory>()?;
    require(
        parent.picture.is_none() && parent.parent.is_none(),
        CL_INVALID_MEM_OBJECT,
    )?;
    let flags = parent.flags.narrowed(flags)?;
    require(kind == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE)?;
    let cl_buffer_region { origin, size } = region.get().ok_or(CL_INVALID_VALUE)?;
    require(size > 0, CL_INVALID_BUFFER_SIZE)?;
    require(origin.saturating_add(size) <= parent.size, CL_INVALID_VALUE)?;
    require(
        origin.is_multiple_of(BASE_ALIGNMENT),
        CL_MISALIGNED_SUB_BUFFER_OFFSET,
    )?;
    Ok(hand_out(parent.part(flags, origin, size)))
}
