//! One launch as a device gets it, and what comes of it.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use kpipe_formats::code::Code;
use kpipe_formats::launch::LaunchOptions;
pub use kpipe_sim::Check;

use crate::device::{Fault, Geometry, ModuleId, Outcome};

/// The stack of each thread of a kernel that may recurse or uses `alloca`, unless its launch asks for another.
pub const DEFAULT_STACK_BYTES: u32 = 32 << 10;

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Dispatch<'a> {
    pub module: ModuleId,
    pub entry: &'a str,
    pub geometry: Geometry,
    /// The bytes of each parameter.
    pub params: &'a [Vec<u8>],
    pub options: LaunchOptions,
    pub controls: Controls<'a>,
}

impl<'a> Dispatch<'a> {
    pub fn new(
        module: ModuleId,
        entry: &'a str,
        geometry: Geometry,
        params: &'a [Vec<u8>],
    ) -> Self {
        Self {
            module,
            entry,
            geometry,
            params,
            options: LaunchOptions::default(),
            controls: Controls::default(),
        }
    }
}

/// How the host watches a launch. None of it changes what the kernel computes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Controls<'a> {
    /// For the simulator. `None` keeps what the device was opened with.
    pub check: Option<Check>,
    /// Likewise.
    pub step_limit: Option<u64>,
    /// Another thread sets this to end the launch.
    pub cancel: Option<&'a AtomicBool>,
    /// A GPU prints to the process's standard output, which this redirects for the length of the launch.
    pub capture_output: bool,
}

impl Default for Controls<'_> {
    fn default() -> Self {
        Self {
            check: None,
            step_limit: None,
            cancel: None,
            capture_output: true,
        }
    }
}

/// An [`Outcome`] whose faults tell their thread.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Completion {
    /// What the kernel printed.
    pub stdout: String,
    pub faults: Vec<ThreadFault>,
    pub elapsed: Option<Duration>,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ThreadFault {
    /// Its message does not repeat the block and the thread.
    pub fault: Fault,
    /// The block and the thread within it, where the device knows whom to blame.
    pub culprit: Option<([u32; 3], [u32; 3])>,
}

impl Fault {
    pub(crate) fn of(code: Code, message: impl Into<String>) -> Self {
        Self::new(code.name(), message)
    }
}

impl From<Fault> for ThreadFault {
    fn from(fault: Fault) -> Self {
        let culprit = None;
        Self { fault, culprit }
    }
}

impl From<ThreadFault> for Fault {
    fn from(ThreadFault { mut fault, culprit }: ThreadFault) -> Self {
        if let Some(([bx, by, bz], [tx, ty, tz])) = culprit {
            let place = format!("block ({bx}, {by}, {bz}), thread ({tx}, {ty}, {tz}): ");
            fault.message.insert_str(0, &place);
        }
        fault
    }
}

impl From<Fault> for Completion {
    fn from(fault: Fault) -> Self {
        Self {
            faults: vec![fault.into()],
            ..Self::default()
        }
    }
}

impl From<Outcome> for Completion {
    fn from(outcome: Outcome) -> Self {
        Self {
            stdout: outcome.stdout,
            faults: outcome.faults.into_iter().map(Into::into).collect(),
            elapsed: outcome.elapsed,
        }
    }
}

impl From<Completion> for Outcome {
    fn from(completion: Completion) -> Self {
        Self {
            stdout: completion.stdout,
            faults: completion.faults.into_iter().map(Into::into).collect(),
            elapsed: completion.elapsed,
        }
    }
}
