//! A command, from the call that enqueues it to its end.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use opencl_sys::*;

use super::Queue;
use crate::c::{In, Out, guarded_status};
use crate::context::Context;
use crate::event::{self, Event};
use crate::handle::{Raw, hand_out};
use crate::{Result, lock, require};

type Work = Box<dyn FnOnce(&Context) -> Result<()> + Send>;

/// What every call that enqueues a command says beside the command itself.
pub struct Order {
    queue: Arc<Queue>,
    waits: Vec<Arc<Event>>,
    event: Out<Raw>,
    is_blocking: bool,
}

pub struct Command {
    queue: Arc<Queue>,
    number: u64,
    event: Arc<Event>,
    /// It fails if one of these does. Those that only come before it in its queue don't count.
    waits: Vec<Arc<Event>>,
    /// How many events it still waits for.
    blockers: AtomicUsize,
    work: Mutex<Option<Work>>,
}

impl Order {
    pub fn new(queue: Raw, count: u32, waits: In<Raw>, event: Out<Raw>) -> Result<Self> {
        let queue = queue.get()?;
        if count == 0 && waits.is_null() {
            return Self::after(queue, Vec::new(), event);
        }
        let waits = event::read_list(count, waits).or(Err(CL_INVALID_EVENT_WAIT_LIST))?;
        Self::after(queue, waits, event)
    }

    pub fn after(queue: Arc<Queue>, waits: Vec<Arc<Event>>, event: Out<Raw>) -> Result<Self> {
        for wait in &waits {
            wait.context.check_same(&queue.context)?;
        }
        Ok(Self {
            queue,
            waits,
            event,
            is_blocking: false,
        })
    }

    pub fn context(&self) -> &Context {
        &self.queue.context
    }

    pub fn blocking(self, is_blocking: cl_bool) -> Self {
        Self {
            is_blocking: is_blocking != CL_FALSE,
            ..self
        }
    }

    /// `work` owns all that the command needs, so the program may release those things meanwhile.
    pub fn submit(
        self,
        kind: cl_command_type,
        work: impl FnOnce(&Context) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let queue = self.queue;
        let event = Arc::new(Event::new(queue.context.clone(), Some(queue.clone()), kind));
        let (number, mut earlier) = queue.admit(&event, kind, !self.waits.is_empty());
        earlier.extend_from_slice(&self.waits);
        let command = Arc::new(Command {
            queue,
            number,
            event: event.clone(),
            waits: self.waits,
            // This call counts too, so that no other thread starts it too soon.
            blockers: AtomicUsize::new(earlier.len() + 1),
            work: Mutex::new(Some(Box::new(work))),
        });
        for blocker in earlier {
            if !blocker.add_dependent(&command) {
                command.blockers.fetch_sub(1, Ordering::AcqRel);
            }
        }
        event.advance(CL_SUBMITTED);
        Command::unblock(vec![command]);
        if self.is_blocking {
            let status = event.wait();
            require(status == CL_COMPLETE, status)?;
        }
        if !self.event.is_null() {
            self.event.set(hand_out::<Event>(event));
        }
        Ok(())
    }
}

impl Queue {
    /// Gives a new command its number, and the earlier ones that must end before it starts.
    fn admit(&self, event: &Arc<Event>, kind: u32, has_waits: bool) -> (u64, Vec<Arc<Event>>) {
        let mut backlog = lock(&self.backlog);
        let follows_all = matches!(kind, CL_COMMAND_MARKER | CL_COMMAND_BARRIER) && !has_waits;
        let earlier = if follows_all && !self.is_in_order() {
            backlog.open.values().cloned().collect()
        } else {
            Vec::from_iter(backlog.open.get(&backlog.barrier).cloned())
        };
        backlog.count += 1;
        let number = backlog.count;
        backlog.open.insert(number, event.clone());
        if self.is_in_order() || kind == CL_COMMAND_BARRIER {
            backlog.barrier = number;
        }
        (number, earlier)
    }
}

impl Command {
    /// Each has one event less to wait for. Runs those that this makes ready, and so on.
    pub fn unblock(commands: Vec<Arc<Self>>) {
        let mut commands = VecDeque::from(commands);
        while let Some(command) = commands.pop_front() {
            if command.blockers.fetch_sub(1, Ordering::AcqRel) == 1 {
                commands.extend(command.run());
            }
        }
    }

    /// Gives the commands that waited for it.
    fn run(&self) -> Vec<Arc<Self>> {
        let is_doomed = self.waits.iter().any(|wait| wait.status() < CL_COMPLETE);
        let work = lock(&self.work).take().filter(|_| !is_doomed);
        let status = work.map_or(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, |work| {
            self.event.advance(CL_RUNNING);
            guarded_status(|| work(&self.queue.context))
        });
        let dependents = self.event.advance(status);
        lock(&self.queue.backlog).open.remove(&self.number);
        dependents.unwrap_or_default()
    }
}
