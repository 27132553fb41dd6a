//! Events: a command's status, its times and its callbacks.

use std::sync::{Arc, Condvar, Mutex, PoisonError, mpsc};
use std::time::Duration;
use std::{mem, thread};

use opencl_sys::*;

use crate::c::{EventCallback, In, Listener, UserData};
use crate::context::Context;
use crate::handle::{Handle, Object, Raw, hand_out, object};
use crate::info::Info;
use crate::queue::{Command, Queue};
use crate::{Result, device, lock, require};

/// How long setting a callback that is already due waits for it to return.
const CALLBACK_PATIENCE: Duration = Duration::from_millis(200);

pub struct Event {
    handle: Handle,
    pub context: Arc<Context>,
    /// A user's event has none.
    queue: Option<Arc<Queue>>,
    kind: cl_command_type,
    state: Mutex<State>,
    ended: Condvar,
}

object!(Event, CL_INVALID_EVENT);

struct State {
    /// Falls from `CL_QUEUED` to `CL_COMPLETE`, or to an error below that.
    status: cl_int,
    /// When it reached each status, by that status.
    times: [u64; 4],
    /// Each with the status that it waits for.
    listeners: Vec<(cl_int, Listener<(Raw, cl_int)>)>,
    dependents: Vec<Arc<Command>>,
}

impl Event {
    pub fn new(context: Arc<Context>, queue: Option<Arc<Queue>>, kind: cl_command_type) -> Self {
        let state = State {
            status: if queue.is_some() {
                CL_QUEUED
            } else {
                CL_SUBMITTED
            },
            times: [device::now(); 4],
            listeners: Vec::new(),
            dependents: Vec::new(),
        };
        Self {
            handle: Handle::new(),
            context,
            queue,
            kind,
            state: Mutex::new(state),
            ended: Condvar::new(),
        }
    }

    pub fn status(&self) -> cl_int {
        lock(&self.state).status
    }

    /// Gives its last status.
    pub fn wait(&self) -> cl_int {
        let is_open = |state: &mut State| state.status > CL_COMPLETE;
        let state = self.ended.wait_while(lock(&self.state), is_open);
        state.unwrap_or_else(PoisonError::into_inner).status
    }

    /// Returns false if it has already ended.
    pub fn add_dependent(&self, command: &Arc<Command>) -> bool {
        let mut state = lock(&self.state);
        let is_open = state.status > CL_COMPLETE;
        if is_open {
            state.dependents.push(command.clone());
        }
        is_open
    }

    /// Gives the commands that waited for it, if this ends it. `None` if it had ended before.
    pub fn advance(&self, status: cl_int) -> Option<Vec<Arc<Command>>> {
        let mut state = lock(&self.state);
        if state.status <= CL_COMPLETE {
            return None;
        }
        state.status = status;
        state.times[status.max(CL_COMPLETE) as usize] = device::now();
        let listeners = &mut state.listeners;
        let due: Vec<_> = listeners.extract_if(.., |it| status <= it.0).collect();
        let mut dependents = Vec::new();
        if status <= CL_COMPLETE {
            dependents = mem::take(&mut state.dependents);
            self.ended.notify_all();
        }
        drop(state);
        for (wanted, listener) in due {
            listener((self.raw(), told(wanted, status)));
        }
        Some(dependents)
    }
}

/// A callback gets the status that it asked for, or else the error.
fn told(wanted: cl_int, status: cl_int) -> cl_int {
    if status < CL_COMPLETE { status } else { wanted }
}

pub fn create_for_user(context: Raw) -> Result<Raw> {
    Ok(hand_out(Event::new(context.get()?, None, CL_COMMAND_USER)))
}

pub fn set_status(event: Raw, status: cl_int) -> Result<()> {
    let event = event.get::<Event>()?;
    require(event.queue.is_none(), CL_INVALID_EVENT)?;
    require(status <= CL_COMPLETE, CL_INVALID_VALUE)?;
    Command::unblock(event.advance(status).ok_or(CL_INVALID_OPERATION)?);
    Ok(())
}

/// A list of at least one event.
pub fn read_list(count: u32, events: In<Raw>) -> Result<Vec<Arc<Event>>> {
    let events = events.list(count as usize).filter(|_| count > 0);
    let events = events.ok_or(CL_INVALID_VALUE)?;
    events.into_iter().map(Raw::get).collect()
}

pub fn wait_for_all(count: u32, events: In<Raw>) -> Result<()> {
    let events = read_list(count, events)?;
    for event in &events {
        event.context.check_same(&events[0].context)?;
    }
    let worst = events.iter().map(|event| event.wait()).min();
    require(
        worst == Some(CL_COMPLETE),
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
    )
}

pub fn on_status(
    event: Raw,
    wanted: cl_int,
    callback: EventCallback,
    data: UserData,
) -> Result<()> {
    let (event, listener) = (event.get::<Event>()?, callback.required(data)?);
    require(
        (CL_COMPLETE..=CL_SUBMITTED).contains(&wanted),
        CL_INVALID_VALUE,
    )?;
    let mut state = lock(&event.state);
    let status = state.status;
    if status > wanted {
        state.listeners.push((wanted, listener));
        return Ok(());
    }
    drop(state);
    // Commands end sooner here than elsewhere, and the caller may still hold a lock that its callback takes.
    let (running, returned) = mpsc::channel::<()>();
    let call = move || {
        listener((event.raw(), told(wanted, status)));
        drop((event, running));
    };
    thread::Builder::new()
        .spawn(call)
        .or(Err(CL_OUT_OF_HOST_MEMORY))?;
    let _ = returned.recv_timeout(CALLBACK_PATIENCE);
    Ok(())
}

pub fn info(event: Raw, name: cl_event_info) -> Result<Info> {
    let event = event.get::<Event>()?;
    Ok(match name {
        CL_EVENT_COMMAND_QUEUE => event
            .queue
            .as_deref()
            .map(Queue::raw)
            .unwrap_or_default()
            .into(),
        CL_EVENT_CONTEXT => event.context.raw().into(),
        CL_EVENT_COMMAND_TYPE => event.kind.into(),
        CL_EVENT_COMMAND_EXECUTION_STATUS => event.status().into(),
        CL_EVENT_REFERENCE_COUNT => event.reference_count().into(),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn profiling_info(event: Raw, name: cl_profiling_info) -> Result<Info> {
    let event = event.get::<Event>()?;
    let is_profiled = event.queue.as_deref().is_some_and(Queue::is_profiled);
    let state = lock(&event.state);
    require(
        is_profiled && state.status == CL_COMPLETE,
        CL_PROFILING_INFO_NOT_AVAILABLE,
    )?;
    let status = match name {
        CL_PROFILING_COMMAND_QUEUED => CL_QUEUED,
        CL_PROFILING_COMMAND_SUBMIT => CL_SUBMITTED,
        CL_PROFILING_COMMAND_START => CL_RUNNING,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => CL_COMPLETE,
        _ => return Err(CL_INVALID_VALUE),
    };
    Ok(state.times[status as usize].into())
}
