//! Mapping copies a region to the host, and unmapping copies it back if it was mapped for writing.

use opencl_sys::*;

use super::Memory;
use super::buffer_commands::{self, Triple};
use super::image_commands::pixels;
use super::transfer::{Direction, Region, Window, exchange};
use crate::c::{Host, Mirror, Out};
use crate::handle::Raw;
use crate::queue::Order;
use crate::{Result, lock, require};

#[derive(Clone, Copy)]
pub struct Mapping {
    /// Where the whole object would lie.
    base: Host,
    on_host: Window,
    on_device: Window,
    is_for_writing: bool,
}

impl Mapping {
    fn pointer(&self) -> Host {
        self.base.plus(self.on_host.start)
    }

    fn exchange(&self, memory: &Memory, direction: Direction) -> Result<()> {
        exchange(memory, self.on_device, direction, self.base, self.on_host)
    }
}

impl Memory {
    fn place_on_host(&self) -> Result<Host> {
        if let Some(host) = self.host {
            return Ok(host);
        }
        let allocation = &self.allocation;
        let mirror = allocation
            .mirror
            .get_or_init(|| Mirror::new(allocation.size));
        Ok(mirror
            .as_ref()
            .ok_or(CL_MAP_FAILURE)?
            .start()
            .plus(self.offset))
    }

    /// Takes the latest mapping that gave this pointer.
    fn take_mapping(&self, pointer: Host) -> Result<Mapping> {
        let mut mappings = lock(&self.mappings);
        let index = mappings.iter().rposition(|it| it.pointer() == pointer);
        Ok(mappings.remove(index.ok_or(CL_INVALID_VALUE)?))
    }
}

fn map(
    order: Order,
    kind: cl_command_type,
    flags: cl_map_flags,
    region: Region,
    on_host: Window,
) -> Result<usize> {
    let keeps_contents = flags != CL_MAP_WRITE_INVALIDATE_REGION;
    require(
        !keeps_contents || flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0,
        CL_INVALID_VALUE,
    )?;
    let memory = region.memory;
    if flags & CL_MAP_READ != 0 {
        memory.flags.check_host(Direction::ToHost)?;
    }
    if flags & !CL_MAP_READ != 0 {
        memory.flags.check_host(Direction::ToDevice)?;
    }
    let mapping = Mapping {
        base: memory.place_on_host()?,
        on_host,
        on_device: region.window,
        is_for_writing: flags != CL_MAP_READ,
    };
    let mapped = memory.clone();
    order.submit(kind, move |_| match keeps_contents {
        true => mapping.exchange(&mapped, Direction::ToHost),
        false => Ok(()),
    })?;
    lock(&memory.mappings).push(mapping);
    Ok(mapping.pointer().address())
}

pub fn buffer(
    order: Order,
    buffer: Raw,
    is_blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
) -> Result<usize> {
    let memory = buffer_commands::buffer(&order, buffer)?;
    let (order, window) = (order.blocking(is_blocking), Window::range(offset, size)?);
    map(
        order,
        CL_COMMAND_MAP_BUFFER,
        flags,
        Region::new(memory, window)?,
        window,
    )
}

pub fn image(
    order: Order,
    image: Raw,
    is_blocking: cl_bool,
    flags: cl_map_flags,
    origin: Triple,
    size: Triple,
    row: Out<usize>,
    slice: Out<usize>,
) -> Result<usize> {
    let (region, _) = pixels(&order, image, origin, size)?;
    let picture = region
        .memory
        .picture
        .as_ref()
        .ok_or(CL_INVALID_MEM_OBJECT)?;
    let (origin, size) = origin.get().zip(size.get()).ok_or(CL_INVALID_VALUE)?;
    let on_host = picture.window(origin, size, Some(picture.host_pitch))?;
    let pitch = picture.told_pitch();
    require(
        !row.is_null() && (pitch[1] == 0 || !slice.is_null()),
        CL_INVALID_VALUE,
    )?;
    row.set(pitch[0]);
    slice.set(pitch[1]);
    map(
        order.blocking(is_blocking),
        CL_COMMAND_MAP_IMAGE,
        flags,
        region,
        on_host,
    )
}

pub fn unmap(order: Order, memory: Raw, pointer: Host) -> Result<()> {
    let memory = Memory::for_command(&order, memory)?;
    let mapping = memory.take_mapping(pointer)?;
    order.submit(CL_COMMAND_UNMAP_MEM_OBJECT, move |_| {
        match mapping.is_for_writing {
            true => mapping.exchange(&memory, Direction::ToDevice),
            false => Ok(()),
        }
    })
}
