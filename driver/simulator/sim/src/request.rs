//! What a launch asks for, and what comes of it.

use std::sync::atomic::AtomicBool;

use crate::observe::Observer;
use crate::{Failure, Fault, LaunchShape, ModuleId, Options, Outcome};

/// What a launch is checked for, beside the faults that always end it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Check {
    #[default]
    Off,
    /// Races, uninitialized shared memory and divergent barriers.
    Races,
    /// Those, and what [`Self::Races`] forgives though CUDA's memory model leaves it undefined.
    Strict,
}

/// One launch, for [`crate::Simulator::run`].
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Launch<'a> {
    pub module: ModuleId,
    pub entry: &'a str,
    pub shape: LaunchShape,
    /// Blocks along each axis of a cluster. A kernel that fixes these needs none here.
    pub cluster: Option<[u32; 3]>,
    /// Whether the grid has a barrier. All its blocks must then fit on the GPU at once.
    pub cooperative: bool,
    /// The bytes of each parameter.
    pub params: &'a [Vec<u8>],
    /// How many steps one block may take. A step is about one instruction of one warp.
    pub step_limit: u64,
    pub check: Check,
    /// The stack that a GPU would be told to give each thread. As there, it bounds only recursion and
    /// `alloca`. `None` is the most that a GPU has.
    pub stack_bytes: Option<u32>,
    /// Another thread sets this to end the launch, which then fails as cancelled.
    pub cancel: Option<&'a AtomicBool>,
    pub observer: Option<&'a dyn Observer>,
}

impl<'a> Launch<'a> {
    pub fn new(
        module: ModuleId,
        entry: &'a str,
        shape: LaunchShape,
        params: &'a [Vec<u8>],
    ) -> Self {
        Self {
            module,
            entry,
            shape,
            cluster: None,
            cooperative: false,
            params,
            step_limit: Options::default().step_limit,
            check: Check::Off,
            stack_bytes: None,
            cancel: None,
            observer: None,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finished {
    /// What the kernel printed, block by block.
    pub stdout: String,
    /// What the checker found, then what stopped the kernel.
    pub failures: Vec<Failure>,
}

impl From<Failure> for Finished {
    fn from(failure: Failure) -> Self {
        Self {
            stdout: String::new(),
            failures: vec![failure],
        }
    }
}

impl From<Finished> for Outcome {
    fn from(finished: Finished) -> Self {
        Self {
            stdout: finished.stdout,
            faults: finished.failures.into_iter().map(Fault::from).collect(),
        }
    }
}
