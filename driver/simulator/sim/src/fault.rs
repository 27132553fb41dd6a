//! What goes wrong, and where.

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

impl Fault {
    pub(crate) fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            help: None,
            site: None,
            other_site: None,
        }
    }
}

/// A fault of one lane, before its block, thread and site are put to it.
#[derive(Debug)]
pub struct Trap {
    pub code: &'static str,
    pub lane: usize,
    pub message: String,
    pub help: Option<String>,
}

pub type Trapped<T = ()> = Result<T, Box<Trap>>;

impl Trap {
    #[cold]
    pub fn new(code: &'static str, lane: usize, message: impl Into<String>) -> Box<Self> {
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
