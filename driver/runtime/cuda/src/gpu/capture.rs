//! Stream capture: work goes into a graph, and events join streams to it.

use std::cell::Cell;

use cudarc::driver::sys::CUstreamCaptureMode::*;

use super::graph::Graph;
use super::stream::Work;
use super::{Gpu, Handle};
use crate::c::host;
use crate::status::{Outcome, Status, require, valid};

const GLOBAL: u32 = CU_STREAM_CAPTURE_MODE_GLOBAL as u32;
pub const RELAXED: u32 = CU_STREAM_CAPTURE_MODE_RELAXED as u32;

thread_local! {
    /// Which captures forbid this thread a call that is unsafe beside one.
    pub static THREADS_MODE: Cell<u32> = const { Cell::new(GLOBAL) };
}

pub struct Capture {
    pub origin: Handle,
    pub graph: Handle,
    /// Those that the graph had before. No stream has to join them.
    earlier_leaves: Vec<Handle>,
    mode: u32,
    thread: u64,
    pub is_invalid: bool,
}

#[derive(Clone)]
pub struct Place {
    pub capture: Handle,
    /// What the next node depends on.
    pub tail: Vec<Handle>,
}

impl Gpu {
    /// Into a new graph, or into the one given after some of its nodes.
    pub fn begin_capture(
        &mut self,
        stream: Handle,
        mode: u32,
        graph: Option<Handle>,
        tail: Vec<Handle>,
    ) -> Outcome {
        valid(mode <= RELAXED)?;
        let origin = self
            .own_stream(stream)?
            .ok_or(Status::CAPTURE_UNSUPPORTED)?;
        require(self.place_of(origin)?.is_none(), Status::ILLEGAL_STATE)?;
        let graph = graph.unwrap_or_else(|| self.graphs.add(Graph::default()));
        let capture = self.captures.add(Capture {
            origin,
            graph,
            earlier_leaves: self.graphs.get(graph)?.leaves(),
            mode,
            thread: host::thread_id(),
            is_invalid: false,
        });
        self.streams.get_mut(origin)?.captured = Some(Place { capture, tail });
        Ok(())
    }

    pub fn end_capture(&mut self, stream: Handle) -> Outcome<Handle> {
        let place = self.place_of(stream)?.ok_or(Status::ILLEGAL_STATE)?;
        let origin = self.captures.get(place.capture)?.origin;
        require(
            self.own_stream(stream)? == Some(origin),
            Status::CAPTURE_UNMATCHED,
        )?;
        let Capture {
            graph,
            is_invalid,
            earlier_leaves,
            ..
        } = self.captures.remove(place.capture)?;
        let is_joined = self
            .graphs
            .get(graph)?
            .leaves()
            .iter()
            .all(|leaf| place.tail.contains(leaf) || earlier_leaves.contains(leaf));
        let outcome = require(!is_invalid, Status::CAPTURE_INVALIDATED)
            .and(require(is_joined, Status::CAPTURE_UNJOINED));
        if outcome.is_err() {
            self.graphs.remove(graph)?;
        }
        outcome.and(Ok(graph))
    }

    pub fn capture(&self, handle: Handle) -> Outcome<&Capture> {
        self.captures.get(handle)
    }

    /// Where a stream stands in a capture that has not ended.
    pub fn place_of(&mut self, stream: Handle) -> Outcome<Option<Place>> {
        Ok(self.place_mut(stream)?.cloned())
    }

    pub fn place_mut(&mut self, stream: Handle) -> Outcome<Option<&mut Place>> {
        let Some(stream) = self.own_stream(stream)? else {
            return Ok(None);
        };
        let place = self.streams.get_mut(stream)?.captured.as_mut();
        Ok(place.filter(|place| self.captures.get(place.capture).is_ok()))
    }

    /// The capture that takes a stream's work. Fails if the stream can take none.
    pub fn capture_of(&mut self, stream: Handle) -> Outcome<Option<Handle>> {
        if self.own_stream(stream)?.is_none() {
            let blocks = |it: &Capture| {
                let origin = self.streams.get(it.origin);
                origin
                    .is_ok_and(|origin| origin.context == self.current && origin.waits_for_legacy())
            };
            return match self.captures.handles_where(blocks).first() {
                Some(&capture) => Err(self.invalidate(capture, Status::CAPTURE_IMPLICIT)),
                None => Ok(None),
            };
        }
        let Some(Place { capture, .. }) = self.place_of(stream)? else {
            return Ok(None);
        };
        require(
            !self.captures.get(capture)?.is_invalid,
            Status::CAPTURE_INVALIDATED,
        )?;
        Ok(Some(capture))
    }

    pub(super) fn invalidate(&mut self, capture: Handle, cause: Status) -> Status {
        if let Ok(capture) = self.captures.get_mut(capture) {
            capture.is_invalid = true;
        }
        cause
    }

    pub(super) fn add_to_capture(&mut self, stream: Handle, work: Work) -> Outcome {
        let place = self.place_of(stream)?.ok_or(Status::ILLEGAL_STATE)?;
        let graph = self.captures.get(place.capture)?.graph;
        let node = self.add_node(graph, &place.tail, work)?;
        self.place_mut(stream)?.ok_or(Status::ILLEGAL_STATE)?.tail = vec![node];
        Ok(())
    }

    /// Has a stream wait for a place in a capture, which makes it part of that.
    pub(super) fn join(&mut self, stream: Handle, mut place: Place) -> Outcome {
        let Some(stream) = self.own_stream(stream)? else {
            return Err(self.invalidate(place.capture, Status::CAPTURE_IMPLICIT));
        };
        if let Some(own) = self.place_of(stream)? {
            if own.capture != place.capture {
                return Err(self.invalidate(own.capture, Status::CAPTURE_MERGE));
            }
            place.tail.extend(own.tail);
            place.tail.sort();
            place.tail.dedup();
        }
        self.streams.get_mut(stream)?.captured = Some(place);
        Ok(())
    }

    /// For a call, such as an allocation, that a graph could not repeat.
    pub fn refuse_beside_capture(&mut self) -> Outcome {
        let (own_mode, thread) = (THREADS_MODE.get(), host::thread_id());
        self.refuse_captures(|it| match own_mode {
            RELAXED => false,
            _ if it.thread == thread => it.mode != RELAXED,
            _ => own_mode == GLOBAL && it.mode == GLOBAL,
        })
    }

    pub fn synchronize_context(&mut self) -> Outcome {
        let streams = self.streams.handles_where(|it| it.context == self.current);
        self.refuse_captures(|capture| streams.contains(&capture.origin))
    }

    fn refuse_captures(&mut self, forbids: impl Fn(&Capture) -> bool) -> Outcome {
        let mut outcome = Ok(());
        for capture in self.captures.handles_where(forbids) {
            outcome = Err(self.invalidate(capture, Status::CAPTURE_UNSUPPORTED));
        }
        outcome
    }
}
