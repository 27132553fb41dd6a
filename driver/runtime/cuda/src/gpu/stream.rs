//! Streams, events, and the work that goes into a stream.

use std::cell::Cell;
use std::time::Instant;

use cudarc::driver::sys::CUgraphNodeType::{self, *};
use cudarc::driver::sys::{CUevent_flags, CUstream_flags};

use super::attributes::PRIORITIES;
use super::capture::Place;
use super::copy::{Copy, Fill};
use super::launch::Launch;
use super::memory::Kind;
use super::user_object::References;
use super::{Gpu, Handle};
use crate::c::host::Callback;
use crate::status::{Outcome, Status, require, valid};

pub const LEGACY: Handle = Handle(1);
const PER_THREAD: Handle = Handle(2);
/// What `cuMemFree` frees.
pub const FREEABLE: &[Kind] = &[Kind::Device, Kind::Managed, Kind::OfGraph];

thread_local! {
    /// Set in a thread that begins a capture from code built with `--default-stream per-thread`. Nothing but a
    /// capture can tell the two default streams apart.
    pub static NULL_IS_PER_THREAD: Cell<bool> = const { Cell::new(false) };
}

pub struct Stream {
    pub context: Handle,
    pub flags: u32,
    pub priority: i32,
    pub(super) captured: Option<Place>,
}

impl Stream {
    pub(super) fn waits_for_legacy(&self) -> bool {
        self.flags != CUstream_flags::CU_STREAM_NON_BLOCKING as u32
    }
}

pub struct Event {
    pub context: Handle,
    has_timing: bool,
    time: Option<Instant>,
    /// Where it was last recorded, if that was in a capture.
    pub(super) captured: Option<Place>,
}

#[derive(Clone)]
pub enum Work {
    Kernel(Launch),
    Copy(Copy),
    Fill(Fill),
    Host(Callback),
    Graph {
        /// In an order to run.
        steps: Vec<Work>,
        _kept: References,
    },
    Empty,
    Record(Handle),
    Wait(Handle),
    /// Stands for a stream-ordered allocation, whose memory is there already.
    Allocate,
    Free(u64),
}

impl Work {
    pub fn node_type(&self) -> CUgraphNodeType {
        match self {
            Self::Kernel(_) => CU_GRAPH_NODE_TYPE_KERNEL,
            Self::Copy(_) => CU_GRAPH_NODE_TYPE_MEMCPY,
            Self::Fill(_) => CU_GRAPH_NODE_TYPE_MEMSET,
            Self::Host(_) => CU_GRAPH_NODE_TYPE_HOST,
            Self::Graph { .. } => CU_GRAPH_NODE_TYPE_GRAPH,
            Self::Empty => CU_GRAPH_NODE_TYPE_EMPTY,
            Self::Record(_) => CU_GRAPH_NODE_TYPE_EVENT_RECORD,
            Self::Wait(_) => CU_GRAPH_NODE_TYPE_WAIT_EVENT,
            Self::Allocate => CU_GRAPH_NODE_TYPE_MEM_ALLOC,
            Self::Free(_) => CU_GRAPH_NODE_TYPE_MEM_FREE,
        }
    }
}

impl Gpu {
    pub fn create_stream(&mut self, flags: u32, priority: i32) -> Outcome<Handle> {
        valid(flags <= CUstream_flags::CU_STREAM_NON_BLOCKING as u32)?;
        Ok(self.streams.add(Stream {
            context: self.current,
            flags,
            priority: priority.clamp(PRIORITIES.1, PRIORITIES.0),
            captured: None,
        }))
    }

    pub fn destroy_stream(&mut self, stream: Handle) -> Outcome {
        self.streams.remove(stream)?;
        self.captures
            .0
            .retain(|_, capture| capture.origin != stream);
        Ok(())
    }

    /// The handle of a stream in the table, or `None` for the legacy default stream.
    pub fn own_stream(&mut self, stream: Handle) -> Outcome<Option<Handle>> {
        thread_local!(static THREADS: Cell<Handle> = const { Cell::new(Handle::NULL) });
        match stream {
            Handle::NULL if NULL_IS_PER_THREAD.get() => self.own_stream(PER_THREAD),
            Handle::NULL | LEGACY => Ok(None),
            PER_THREAD => {
                if !self
                    .streams
                    .get(THREADS.get())
                    .is_ok_and(|it| it.context == self.current)
                {
                    THREADS.set(self.create_stream(0, 0)?);
                }
                Ok(Some(THREADS.get()))
            }
            _ => self.streams.get(stream).map(|_| Some(stream)),
        }
    }

    /// All that was submitted is done, so only a capture stands in the way.
    pub fn synchronize(&mut self, stream: Handle) -> Outcome {
        match self.capture_of(stream)? {
            Some(capture) => Err(self.invalidate(capture, Status::CAPTURE_UNSUPPORTED)),
            None => Ok(()),
        }
    }

    /// Gives the work back to be done now, unless a capture takes it.
    pub fn submit(&mut self, stream: Handle, work: Work) -> Outcome<Option<Work>> {
        if let Work::Kernel(launch) = &work {
            self.check_launch(launch)?;
        }
        if self.capture_of(stream)?.is_none() {
            return Ok(Some(work));
        }
        self.add_to_capture(stream, work)?;
        Ok(None)
    }

    /// Host functions and graphs are left to the caller, since the former run without the lock.
    pub fn perform(&mut self, work: &Work) -> Outcome {
        match work {
            Work::Kernel(launch) => self.run(launch),
            Work::Copy(copy) => self.copy(copy),
            Work::Fill(fill) => self.fill(fill),
            Work::Free(address) => self.free(*address, FREEABLE),
            Work::Record(event) => {
                let event = self.events.get_mut(*event)?;
                (event.time, event.captured) = (Some(Instant::now()), None);
                Ok(())
            }
            Work::Host(_) | Work::Graph { .. } | Work::Empty | Work::Wait(_) | Work::Allocate => {
                Ok(())
            }
        }
    }

    pub fn create_event(&mut self, flags: u32) -> Outcome<Handle> {
        let has_timing = flags & CUevent_flags::CU_EVENT_DISABLE_TIMING as u32 == 0;
        let is_shared = flags & CUevent_flags::CU_EVENT_INTERPROCESS as u32 != 0;
        valid(flags < 8 && !(has_timing && is_shared))?;
        Ok(self.events.add(Event {
            context: self.current,
            has_timing,
            time: None,
            captured: None,
        }))
    }

    /// An external event becomes a node of a capture. Any other only marks a place in it.
    pub fn record(&mut self, event: Handle, stream: Handle, is_external: bool) -> Outcome {
        self.events.get(event)?;
        if self.capture_of(stream)?.is_none() {
            return self.perform(&Work::Record(event));
        }
        if is_external {
            return self.add_to_capture(stream, Work::Record(event));
        }
        self.events.get_mut(event)?.captured = self.place_of(stream)?;
        Ok(())
    }

    pub fn wait(&mut self, stream: Handle, event: Handle, is_external: bool) -> Outcome {
        let (event_of_capture, is_recorded) = {
            let event = self.events.get(event)?;
            (event.captured.clone(), event.time.is_some())
        };
        let place = event_of_capture.filter(|place| self.captures.get(place.capture).is_ok());
        match (self.capture_of(stream)?, place) {
            (_, Some(place)) => self.join(stream, place),
            (Some(_), None) if is_external => self.add_to_capture(stream, Work::Wait(event)),
            (Some(capture), None) if is_recorded => {
                Err(self.invalidate(capture, Status::CAPTURE_ISOLATION))
            }
            _ => Ok(()),
        }
    }

    /// When it happened, if it has been recorded.
    pub fn event_time(&self, event: Handle) -> Outcome<Option<Instant>> {
        let event = self.events.get(event)?;
        require(event.captured.is_none(), Status::CAPTURED_EVENT)?;
        self.contexts
            .get(event.context)?
            .fault
            .map_or(Ok(event.time), Err)
    }

    /// In milliseconds of the host's clock.
    pub fn elapsed(&self, start: Handle, end: Handle) -> Outcome<f32> {
        let time = |event| {
            require(self.events.get(event)?.has_timing, Status::INVALID_HANDLE)?;
            self.event_time(event)?.ok_or(Status::INVALID_HANDLE)
        };
        let (start, end) = (time(start)?, time(end)?);
        Ok(((end - start).as_secs_f32() - (start - end).as_secs_f32()) * 1000.0)
    }
}
