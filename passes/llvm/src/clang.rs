//! clang's front end, in this process.

mod ffi;
mod files;
mod folders;
mod job;
mod messages;
mod run;

pub use self::files::{Contents, Entry, Files, map_file};
pub use self::folders::{HostHeaders, builtin_includes, host_includes, library_folder};
pub use self::job::{Job, Outcome, take_file_lookups};
pub use self::messages::ClangMessage;
pub use self::run::{Report, Run, Seen};
use crate::message::Message;

/// The metadata that holds, as JSON, the declared parameters of a kernel or the declared type of a variable.
pub const DECLARED_PARAMS: &str = "kpipe.declared";

/// The metadata that holds `LINE:FILE` of a function, in a module without line tables. Only a kernel's line is above 0.
pub const PLACE: &str = "kpipe.place";

/// How the template starts that stands for a faulty asm statement. clang's error follows.
pub const FAULTY_ASM: &str = "// kpipe.faulty-asm ";

/// A string literal of an asm statement, with its quotes.
pub enum AsmLiteral<'a> {
    /// A template may be several literals in a row.
    Template {
        before: &'a [u8],
        spelling: &'a [u8],
    },
    /// A constraint or a clobber.
    Other(&'a [u8]),
}

/// Gives a literal a new spelling before the parser sees it.
pub type RespellAsm = fn(AsmLiteral<'_>) -> Option<Vec<u8>>;

/// A CUDA host function whose name starts so declares one variable, to learn which kernel its value is.
pub const PROBE: &str = "__kpipe_probe";

/// What clang saw in a CUDA file, and IR doesn't show. Each message's body is a name, or the error.
pub enum Finding {
    /// An error in a host function, which did not stop the run.
    HostError(Message),
    /// A kernel that was left out, since a template argument comes from a host function with errors.
    HostDependent(Message),
    KernelTemplate(Message),
    /// The symbol is that of the kernel which the probe names.
    Probe(Message),
}

impl Finding {
    fn of(message: Message) -> Self {
        match message.code.as_str() {
            "host-dependent" => Self::HostDependent(message),
            "template" => Self::KernelTemplate(message),
            "probe" => Self::Probe(message),
            _ => Self::HostError(message),
        }
    }
}
