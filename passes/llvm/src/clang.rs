//! clang's front end, in this process.

use std::ffi::{CString, OsString, c_void};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use crate::ffi::{self, ClangJob, Text, TextSink, VirtualFile};
use crate::message::{Inbox, Message};
use crate::{Context, OwnedModule};

/// The metadata that holds, as JSON, the declared parameters of a kernel or the declared type of a variable.
pub const DECLARED_PARAMS: &str = "kpipe.declared";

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

pub struct Job<'a> {
    /// For `clang -cc1`.
    pub arguments: &'a [CString],
    /// Paths and contents that clang sees as files.
    pub files: &'a [(&'a str, &'a str)],
    /// Read as if it stood at the end of the main file.
    pub epilogue: &'a str,
    pub respell_asm: RespellAsm,
    pub describe_tree: bool,
}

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

pub struct Outcome<T> {
    /// `None` after an error.
    pub result: Option<T>,
    pub messages: Vec<Message>,
    pub findings: Vec<Finding>,
    /// The nodes of the user's code as JSON, if the job asked for them. Errors don't prevent it.
    pub tree: Option<Vec<u8>>,
    /// The files that were read; system headers only when precompiling.
    pub inputs: Vec<PathBuf>,
}

impl Job<'_> {
    /// Generates IR, on which no pass has run.
    pub fn compile<'c>(&self, context: &'c Context) -> Outcome<OwnedModule<'c>> {
        // SAFETY: the job is whole for the call, and the shim hands over a module of this context or null.
        self.execute(|job| unsafe {
            OwnedModule::adopt(ffi::kpipe_clang_compile(context.raw(), job))
        })
    }

    /// Writes a precompiled header to the `-o` among the arguments.
    pub fn precompile(&self) -> Outcome<()> {
        // SAFETY: the job is whole for the call.
        self.execute(|job| unsafe { ffi::kpipe_clang_precompile(job) }.then_some(()))
    }

    fn execute<T>(&self, action: impl FnOnce(&ClangJob<'_>) -> Option<T>) -> Outcome<T> {
        unsafe extern "C" fn respell_asm(
            state: *const c_void,
            in_template: bool,
            before: Text<'_>,
            spelling: Text<'_>,
            sink: &TextSink<'_>,
        ) {
            let (before, spelling) = (before.bytes(), spelling.bytes());
            let literal = if in_template {
                AsmLiteral::Template { before, spelling }
            } else {
                AsmLiteral::Other(spelling)
            };
            // SAFETY: `state` points to the job's function, which outlives the run.
            if let Some(spelling) = unsafe { *state.cast::<RespellAsm>() }(literal) {
                sink.put(&spelling);
            }
        }
        let arguments: Vec<_> = self
            .arguments
            .iter()
            .map(|argument| argument.as_ptr())
            .collect();
        let files: Vec<_> = (self.files.iter())
            .map(|(path, contents)| VirtualFile {
                path: Text::new(path),
                contents: Text::new(contents),
            })
            .collect();
        let (inbox, findings, mut inputs) = (Inbox::default(), Inbox::default(), Vec::new());
        let mut trees = Vec::new();
        let result = action(&ClangJob {
            arguments: arguments.as_ptr(),
            argument_count: arguments.len(),
            files: files.as_ptr(),
            file_count: files.len(),
            epilogue: Text::new(self.epilogue),
            respell_state: std::ptr::from_ref(&self.respell_asm).cast(),
            respell_asm,
            tree: self.describe_tree.then_some(&TextSink::new(&mut trees)),
            messages: inbox.sink(),
            findings: findings.sink(),
            inputs: TextSink::new(&mut inputs),
        });
        let findings = findings.take().into_iter().map(Finding::of).collect();
        Outcome {
            result,
            tree: trees.pop(),
            messages: inbox.take(),
            findings,
            inputs: paths(inputs),
        }
    }
}

fn paths(names: Vec<Vec<u8>>) -> Vec<PathBuf> {
    names
        .into_iter()
        .map(|name| OsString::from_vec(name).into())
        .collect()
}

/// The files that this thread's runs have read since the last call, and those that they looked for in vain.
pub fn take_file_lookups() -> (Vec<PathBuf>, Vec<PathBuf>) {
    let (mut found, mut absent) = (Vec::new(), Vec::new());
    // SAFETY: both sinks outlive the call.
    unsafe { ffi::kpipe_take_file_lookups(TextSink::new(&mut found), TextSink::new(&mut absent)) };
    (paths(found), paths(absent))
}

/// The library folder of the LLVM that kpipe was built against.
pub fn library_folder() -> &'static Path {
    Path::new(env!("KPIPE_LLVM_LIBDIR"))
}

/// The folder of clang's own headers.
pub fn builtin_includes() -> PathBuf {
    library_folder().join("clang/22/include")
}

/// Where the host's C++ and C headers are, in the order of search.
pub fn host_includes() -> Vec<PathBuf> {
    let program = concat!(env!("KPIPE_LLVM_LIBDIR"), "/../bin/clang++\0");
    let mut folders = Vec::new();
    // SAFETY: `program` ends with a NUL, and the sink outlives the call.
    unsafe { ffi::kpipe_clang_host_includes(program.as_ptr().cast(), TextSink::new(&mut folders)) };
    paths(folders)
}
