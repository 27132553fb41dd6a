//! Reads, writes, copies and fills buffers.

use std::sync::Arc;

use opencl_sys::*;

use super::Memory;
use super::transfer::{Direction, Region, Window, submit_copy, submit_exchange};
use crate::c::{Host, In};
use crate::handle::Raw;
use crate::queue::Order;
use crate::{Result, require};

/// An origin or a size.
pub type Triple = In<[usize; 3]>;

pub(super) fn buffer(order: &Order, buffer: Raw) -> Result<Arc<Memory>> {
    let buffer = Memory::for_command(order, buffer)?;
    require(buffer.picture.is_none(), CL_INVALID_MEM_OBJECT)?;
    Ok(buffer)
}

fn rectangle(origin: Triple, size: Triple, pitch: [usize; 2]) -> Result<Window> {
    let (origin, size) = origin.get().zip(size.get()).ok_or(CL_INVALID_VALUE)?;
    let window = Window::new(origin, size, pitch)?;
    require(
        window.pitch[1].is_multiple_of(window.pitch[0]),
        CL_INVALID_VALUE,
    )?;
    Ok(window)
}

fn exchange_range(
    order: Order,
    kind: cl_command_type,
    direction: Direction,
    memory: Raw,
    offset: usize,
    size: usize,
    host: Host,
) -> Result<()> {
    let memory = buffer(&order, memory)?;
    // Since OpenCL 2.0, moving nothing is no error.
    if size == 0 && offset <= memory.size && host.given().is_some() {
        return order.submit(kind, |_| Ok(()));
    }
    let region = Region::new(memory, Window::range(offset, size)?)?;
    submit_exchange(
        order,
        kind,
        region,
        direction,
        host,
        Window::range(0, size)?,
    )
}

pub fn read(
    order: Order,
    from: Raw,
    is_blocking: cl_bool,
    offset: usize,
    size: usize,
    to: Host,
) -> Result<()> {
    let (order, kind) = (order.blocking(is_blocking), CL_COMMAND_READ_BUFFER);
    exchange_range(order, kind, Direction::ToHost, from, offset, size, to)
}

pub fn write(
    order: Order,
    to: Raw,
    is_blocking: cl_bool,
    offset: usize,
    size: usize,
    from: Host,
) -> Result<()> {
    let (order, kind) = (order.blocking(is_blocking), CL_COMMAND_WRITE_BUFFER);
    exchange_range(order, kind, Direction::ToDevice, to, offset, size, from)
}

pub fn copy(
    order: Order,
    from: Raw,
    to: Raw,
    from_offset: usize,
    to_offset: usize,
    size: usize,
) -> Result<()> {
    let (from, to) = (buffer(&order, from)?, buffer(&order, to)?);
    let from = Region::new(from, Window::range(from_offset, size)?)?;
    let to = Region::new(to, Window::range(to_offset, size)?)?;
    submit_copy(order, CL_COMMAND_COPY_BUFFER, from, to)
}

macro_rules! exchange_rectangle {
    ($name:ident, $kind:expr, $direction:expr) => {
        pub fn $name(
            order: Order,
            memory: Raw,
            is_blocking: cl_bool,
            origin: Triple,
            host_origin: Triple,
            size: Triple,
            row: usize,
            slice: usize,
            host_row: usize,
            host_slice: usize,
            host: Host,
        ) -> Result<()> {
            let memory = buffer(&order, memory)?;
            let region = Region::new(memory, rectangle(origin, size, [row, slice])?)?;
            let window = rectangle(host_origin, size, [host_row, host_slice])?;
            let order = order.blocking(is_blocking);
            submit_exchange(order, $kind, region, $direction, host, window)
        }
    };
}

exchange_rectangle!(
    read_rectangle,
    CL_COMMAND_READ_BUFFER_RECT,
    Direction::ToHost
);
exchange_rectangle!(
    write_rectangle,
    CL_COMMAND_WRITE_BUFFER_RECT,
    Direction::ToDevice
);

pub fn copy_rectangle(
    order: Order,
    from: Raw,
    to: Raw,
    from_origin: Triple,
    to_origin: Triple,
    size: Triple,
    from_row: usize,
    from_slice: usize,
    to_row: usize,
    to_slice: usize,
) -> Result<()> {
    let is_within_one = from == to;
    let (from, to) = (buffer(&order, from)?, buffer(&order, to)?);
    let from = Region::new(from, rectangle(from_origin, size, [from_row, from_slice])?)?;
    let to = Region::new(to, rectangle(to_origin, size, [to_row, to_slice])?)?;
    let differs = |axis: usize| from.window.pitch[axis] != to.window.pitch[axis];
    require(
        !(is_within_one && differs(0) && differs(1)),
        CL_INVALID_VALUE,
    )?;
    submit_copy(order, CL_COMMAND_COPY_BUFFER_RECT, from, to)
}

pub fn fill(
    order: Order,
    memory: Raw,
    pattern: In<u8>,
    length: usize,
    offset: usize,
    size: usize,
) -> Result<()> {
    const LARGEST_TYPE: usize = 128;
    let memory = buffer(&order, memory)?;
    let is_sound = length.is_power_of_two()
        && length <= LARGEST_TYPE
        && offset.is_multiple_of(length)
        && size.is_multiple_of(length);
    require(is_sound, CL_INVALID_VALUE)?;
    let pattern = pattern.list(length).ok_or(CL_INVALID_VALUE)?;
    if size == 0 && offset <= memory.size {
        return order.submit(CL_COMMAND_FILL_BUFFER, |_| Ok(()));
    }
    let region = Region::new(memory, Window::range(offset, size)?)?;
    order.submit(CL_COMMAND_FILL_BUFFER, move |context| {
        region.fill(&pattern, context)
    })
}
