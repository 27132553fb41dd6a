//! Memory objects. Their contents live on the device, and reach the host only by a command.

pub mod buffer;
pub mod buffer_commands;
mod flags;
pub mod format;
pub mod image;
pub mod image_commands;
pub mod map;
mod transfer;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use opencl_sys::*;

use self::flags::Flags;
use self::image::Picture;
use crate::c::{Host, In, Mirror, ObjectCallback, UserData};
use crate::context::Context;
use crate::handle::{Destructors, Handle, Object, Raw, object};
use crate::info::Info;
use crate::queue::Order;
use crate::{Result, device, lock, require};

pub struct Memory {
    handle: Handle,
    pub context: Arc<Context>,
    pub flags: Flags,
    properties: Vec<cl_mem_properties>,
    pub allocation: Arc<Allocation>,
    /// Into the allocation.
    offset: usize,
    size: usize,
    /// Of a sub-buffer, or of an image that is made from a buffer.
    parent: Option<Arc<Memory>>,
    pub picture: Option<Picture>,
    /// With `CL_MEM_USE_HOST_PTR`, where it is mapped.
    host: Option<Host>,
    mappings: Mutex<Vec<map::Mapping>>,
    destructors: Destructors,
}

object!(Memory, CL_INVALID_MEM_OBJECT);

/// Memory on the device.
pub struct Allocation {
    engine: kpipe_library::Device,
    address: u64,
    size: usize,
    /// What the device's messages call it.
    pub label: String,
    /// Made when it is first mapped.
    mirror: OnceLock<Option<Mirror>>,
}

impl Allocation {
    fn new(context: &Context, noun: &str, size: usize) -> Result<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(1);
        let label = format!("{noun} <{}>", COUNT.fetch_add(1, Ordering::Relaxed));
        let padded = size + device::padding() as usize;
        // Programs try for as much as they can get, so running out is no finding.
        let address = context.drive(false, |device| Ok(device.allocate(&label, padded).ok()))?;
        Ok(Self {
            engine: context.engine.clone(),
            address: address.ok_or(CL_MEM_OBJECT_ALLOCATION_FAILURE)?,
            size,
            label,
            mirror: OnceLock::new(),
        })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        kpipe_library::raw::free(&self.engine, self.address);
    }
}

impl Memory {
    /// All of an allocation, as a buffer.
    fn new(context: Arc<Context>, flags: Flags, allocation: Arc<Allocation>) -> Self {
        Self {
            handle: Handle::new(),
            context,
            flags,
            properties: Vec::new(),
            offset: 0,
            size: allocation.size,
            allocation,
            parent: None,
            picture: None,
            host: None,
            mappings: Mutex::default(),
            destructors: Destructors::default(),
        }
    }

    /// A range of this buffer, as a buffer.
    fn part(self: &Arc<Self>, flags: Flags, offset: usize, size: usize) -> Self {
        let mut part = Self::new(self.context.clone(), flags, self.allocation.clone());
        part.offset = self.offset + offset;
        part.size = size;
        part.host = self.host.map(|host| host.plus(offset));
        part.parent = Some(self.clone());
        part
    }

    pub fn address(&self) -> u64 {
        self.allocation.address + self.offset as u64
    }

    pub fn kind(&self) -> cl_mem_object_type {
        self.picture
            .as_ref()
            .map_or(CL_MEM_OBJECT_BUFFER, |picture| picture.kind)
    }

    /// One that a command may use.
    fn for_command(order: &Order, memory: Raw) -> Result<Arc<Self>> {
        let memory = memory.get::<Self>()?;
        memory.context.check_same(order.context())?;
        Ok(memory)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.destructors.call(self.raw());
    }
}

/// No property has been defined without an extension.
fn read_properties(properties: In<cl_mem_properties>) -> Result<Vec<cl_mem_properties>> {
    let properties = properties.properties();
    require(properties.len() <= 1, CL_INVALID_PROPERTY)?;
    Ok(properties)
}

pub fn info(memory: Raw, name: cl_mem_info) -> Result<Info> {
    let memory = memory.get::<Memory>()?;
    Ok(match name {
        CL_MEM_TYPE => memory.kind().into(),
        CL_MEM_FLAGS => memory.flags.bits().into(),
        CL_MEM_SIZE => memory.size.into(),
        CL_MEM_HOST_PTR => memory.host.map_or(0, Host::address).into(),
        CL_MEM_MAP_COUNT => (lock(&memory.mappings).len() as u32).into(),
        CL_MEM_REFERENCE_COUNT => memory.reference_count().into(),
        CL_MEM_CONTEXT => memory.context.raw().into(),
        CL_MEM_ASSOCIATED_MEMOBJECT => memory
            .parent
            .as_deref()
            .map(Memory::raw)
            .unwrap_or_default()
            .into(),
        CL_MEM_OFFSET if memory.picture.is_some() => 0_usize.into(),
        CL_MEM_OFFSET => memory.offset.into(),
        CL_MEM_USES_SVM_POINTER => false.into(),
        CL_MEM_PROPERTIES => Info::list(memory.properties.iter().copied()),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn on_destruction(memory: Raw, callback: ObjectCallback, data: UserData) -> Result<()> {
    let memory = memory.get::<Memory>()?;
    memory.destructors.add(callback.required(data)?);
    Ok(())
}

/// There is one device, so nothing has to move.
pub fn migrate(order: Order, count: u32, objects: In<Raw>, flags: u64) -> Result<()> {
    const KNOWN: u64 = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    require(count > 0 && flags & !KNOWN == 0, CL_INVALID_VALUE)?;
    for object in objects.list(count as usize).ok_or(CL_INVALID_VALUE)? {
        Memory::for_command(&order, object)?;
    }
    order.submit(CL_COMMAND_MIGRATE_MEM_OBJECTS, |_| Ok(()))
}
