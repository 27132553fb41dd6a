//! Command queues, markers and barriers.

mod command;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

pub use command::{Command, Order};
use opencl_sys::*;

use crate::c::{In, Out};
use crate::context::{Context, pairs};
use crate::device::{self, DEVICE};
use crate::event::{self, Event};
use crate::handle::{Handle, Object, Raw, hand_out, object};
use crate::info::Info;
use crate::{Result, lock, require};

pub const MODES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub struct Queue {
    handle: Handle,
    pub context: Arc<Context>,
    modes: cl_command_queue_properties,
    properties: Vec<cl_queue_properties>,
    backlog: Mutex<Backlog>,
}

object!(Queue, CL_INVALID_COMMAND_QUEUE);

#[derive(Default)]
struct Backlog {
    /// The commands that have not ended, by their numbers.
    open: BTreeMap<u64, Arc<Event>>,
    count: u64,
    /// The number of the latest that holds up all later ones. In order, each command does.
    barrier: u64,
}

impl Queue {
    pub fn is_profiled(&self) -> bool {
        self.modes & CL_QUEUE_PROFILING_ENABLE != 0
    }

    fn is_in_order(&self) -> bool {
        self.modes & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
    }
}

fn open(context: Raw, device: Raw, modes: u64, properties: Vec<u64>) -> Result<Raw> {
    const ON_DEVICE: u64 = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    let context = context.get()?;
    device::check(device)?;
    require(modes & !(MODES | ON_DEVICE) == 0, CL_INVALID_VALUE)?;
    if modes & ON_DEVICE != 0 {
        let needed = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        require(modes & needed == needed, CL_INVALID_VALUE)?;
        return Err(CL_INVALID_QUEUE_PROPERTIES);
    }
    Ok(hand_out(Queue {
        handle: Handle::new(),
        context,
        modes,
        properties,
        backlog: Mutex::default(),
    }))
}

pub fn create(context: Raw, device: Raw, modes: cl_command_queue_properties) -> Result<Raw> {
    open(context, device, modes, Vec::new())
}

pub fn create_with_properties(context: Raw, device: Raw, properties: In<u64>) -> Result<Raw> {
    let properties = properties.properties();
    let (mut modes, mut has_size) = (0, false);
    for &[name, value] in pairs(&properties).ok_or(CL_INVALID_VALUE)? {
        match u32::try_from(name) {
            Ok(CL_QUEUE_PROPERTIES) => modes = value,
            Ok(CL_QUEUE_SIZE) => has_size = true,
            _ => return Err(CL_INVALID_VALUE),
        }
    }
    require(
        !has_size || modes & CL_QUEUE_ON_DEVICE != 0,
        CL_INVALID_VALUE,
    )?;
    open(context, device, modes, properties)
}

pub fn info(queue: Raw, name: cl_command_queue_info) -> Result<Info> {
    let queue = queue.get::<Queue>()?;
    Ok(match name {
        CL_QUEUE_CONTEXT => queue.context.raw().into(),
        CL_QUEUE_DEVICE => DEVICE.handle.into(),
        CL_QUEUE_REFERENCE_COUNT => queue.reference_count().into(),
        CL_QUEUE_PROPERTIES => queue.modes.into(),
        CL_QUEUE_PROPERTIES_ARRAY => Info::list(queue.properties.iter().copied()),
        CL_QUEUE_DEVICE_DEFAULT => Raw::default().into(),
        // Only a queue on the device has one.
        CL_QUEUE_SIZE => return Err(CL_INVALID_COMMAND_QUEUE),
        _ => return Err(CL_INVALID_VALUE),
    })
}

/// Every command has been submitted already.
pub fn flush(queue: Raw) -> Result<()> {
    queue.get::<Queue>().map(drop)
}

pub fn finish(queue: Raw) -> Result<()> {
    let queue = queue.get::<Queue>()?;
    let open: Vec<_> = lock(&queue.backlog).open.values().cloned().collect();
    for event in open {
        event.wait();
    }
    Ok(())
}

pub fn marker(order: Order) -> Result<()> {
    order.submit(CL_COMMAND_MARKER, |_| Ok(()))
}

pub fn barrier(order: Order) -> Result<()> {
    order.submit(CL_COMMAND_BARRIER, |_| Ok(()))
}

pub fn old_marker(queue: Raw, event: Out<Raw>) -> Result<()> {
    let order = Order::after(queue.get()?, Vec::new(), event)?;
    require(!event.is_null(), CL_INVALID_VALUE)?;
    marker(order)
}

pub fn old_barrier(queue: Raw) -> Result<()> {
    barrier(Order::after(queue.get()?, Vec::new(), Out::NULL)?)
}

pub fn old_wait(queue: Raw, count: u32, events: In<Raw>) -> Result<()> {
    barrier(Order::after(
        queue.get()?,
        event::read_list(count, events)?,
        Out::NULL,
    )?)
}
