//! What goes wrong, and where.

use std::fmt;

pub use kpipe_core::code::Code;

/// The values of [`Fault::code`].
pub mod code {
    pub const ASSERT: &str = "assert";
    pub const BAD_BRANCH: &str = "bad-branch";
    pub const BAD_CALL: &str = "bad-call";
    pub const BAD_FREE: &str = "bad-free";
    pub const BARRIER: &str = "barrier";
    pub const DIVERGENT_BARRIER: &str = "divergent-barrier";
    pub const INVALID_LAUNCH: &str = "invalid-launch";
    pub const INVALID_PTX: &str = "invalid-ptx";
    pub const MISALIGNED: &str = "misaligned";
    pub const OUT_OF_BOUNDS: &str = "out-of-bounds";
    pub const OUT_OF_MEMORY: &str = "out-of-memory";
    pub const PRINTF: &str = "printf";
    pub const RACE: &str = "race";
    pub const STACK_OVERFLOW: &str = "stack-overflow";
    pub const STEP_LIMIT: &str = "step-limit";
    pub const SYNC_MASK: &str = "sync-mask";
    pub const TRAP: &str = "trap";
    pub const UNINITIALIZED: &str = "uninitialized";
    pub const UNSUPPORTED: &str = "unsupported";
    pub const WRONG_SPACE: &str = "wrong-space";
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub code: &'static str,
    pub message: String,
    pub help: Option<String>,
    pub site: Option<Site>,
    /// Where the other thread was, if the message names two.
    pub other_site: Option<Site>,
}

/// An instruction of a loaded module.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Site {
    pub function: String,
    /// Index into [`kpipe_ptx::Function::instructions`].
    pub instruction: usize,
    pub ptx_line: u32,
    /// File, line and column, where the PTX has `.loc` directives.
    pub source: Option<(String, u32, u32)>,
}

/// A [`Fault`] whose parts are fields.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    pub code: Code,
    /// Does not repeat the kernel, block and thread below.
    pub message: String,
    pub help: Option<String>,
    /// The entry's name in the PTX. Given with `block` and `thread`, where one thread is to blame.
    pub kernel: Option<String>,
    pub block: Option<[u32; 3]>,
    pub thread: Option<[u32; 3]>,
    pub site: Option<Site>,
    /// Where the other thread was, if the message names two.
    pub other_site: Option<Site>,
}

impl Failure {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            help: None,
            kernel: None,
            block: None,
            thread: None,
            site: None,
            other_site: None,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let (Some(kernel), Some(block), Some(thread)) = (&self.kernel, self.block, self.thread) {
            write!(
                f,
                "kernel `{kernel}`, block {}, thread {}: ",
                Place(block),
                Place(thread)
            )?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        Self {
            code: failure.code.name(),
            message: failure.to_string(),
            help: failure.help,
            site: failure.site,
            other_site: failure.other_site,
        }
    }
}

/// For the faults of loads and copies, which no thread is to blame for.
impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        let code = fault.code.parse().unwrap_or(Code::InvalidLaunch);
        Self {
            help: fault.help,
            site: fault.site,
            other_site: fault.other_site,
            ..Self::new(code, fault.message)
        }
    }
}

/// A block's or a thread's coordinates, as messages give them.
pub struct Place(pub [u32; 3]);

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.0;
        write!(f, "({x}, {y}, {z})")
    }
}

/// A fault of one lane, before its block, thread and site are put to it.
#[derive(Debug)]
pub struct Trap {
    pub code: Code,
    pub lane: usize,
    pub message: String,
    pub help: Option<String>,
}

pub type Trapped<T = ()> = Result<T, Box<Trap>>;

impl Trap {
    #[cold]
    pub fn new(code: Code, lane: usize, message: impl Into<String>) -> Box<Self> {
        Box::new(Self {
            code,
            lane,
            message: message.into(),
            help: None,
        })
    }

    pub fn help(mut self: Box<Self>, help: impl Into<String>) -> Box<Self> {
        self.help = Some(help.into());
        self
    }
}
