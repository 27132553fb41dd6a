//! One run of clang, on files that the caller supplies.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::{CString, OsStr, c_void};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use llvm_sys::prelude::LLVMModuleRef;

use super::ffi::{self, ClangJob, FoundFile, RawDiagnostic, Sighting, UsersMacro, WiderBuiltin};
use super::files::{Entry, Files};
use super::messages::{ClangMessage, Sorter};
use super::{AsmLiteral, Finding, RespellAsm};
use crate::ffi::{Text, TextSink};
use crate::ir::{Handle, Module};
use crate::message::Inbox;
use crate::{Context, OwnedModule};

#[non_exhaustive]
pub struct Run<'a> {
    /// For `clang -cc1`.
    pub arguments: &'a [CString],
    pub files: &'a dyn Files,
    /// Read as if it stood at the end of the main file.
    pub epilogue: &'a str,
    pub respell_asm: RespellAsm,
    /// Pairs of OpenCL builtins: the first also takes the overloads of the second whose results have 64 bits.
    pub wider_builtins: &'a [(&'a str, &'a str)],
    /// Macros that differ in users' CUDA files. Each has one number or name there, or no definition.
    pub users_macros: &'a [(&'a str, Option<&'a str>)],
    pub describe_tree: bool,
}

#[non_exhaustive]
pub struct Report<T> {
    /// `None` after an error.
    pub result: Option<T>,
    pub messages: Vec<ClangMessage>,
    /// Errors in CUDA's host functions, which did not stop the run.
    pub host_errors: Vec<ClangMessage>,
    /// All the other kinds.
    pub findings: Vec<Finding>,
    /// The nodes of the user's code as JSON, if they were asked for. Errors don't prevent it.
    pub tree: Option<Vec<u8>>,
    pub seen: Seen,
}

/// What the preprocessor met.
#[derive(Default)]
#[non_exhaustive]
pub struct Seen {
    pub user_files: BTreeSet<PathBuf>,
    pub system_files: BTreeSet<PathBuf>,
    pub listed_folders: BTreeSet<PathBuf>,
    /// Those that clang computes, such as `__TIME__`.
    pub builtin_macros: BTreeSet<String>,
    /// The names that were looked for along the include path. Only when precompiling.
    pub searched_headers: BTreeSet<PathBuf>,
    /// The text of each `#if` and the name in each `#ifdef`. Only when precompiling.
    pub conditions: BTreeSet<String>,
}

impl<'a> Run<'a> {
    pub fn new(arguments: &'a [CString], files: &'a dyn Files) -> Self {
        Self {
            arguments,
            files,
            epilogue: "",
            respell_asm: |_| None,
            wider_builtins: &[],
            users_macros: &[],
            describe_tree: false,
        }
    }

    /// Generates IR, on which no pass has run.
    pub fn compile<'c>(&self, context: &'c Context) -> Report<OwnedModule<'c>> {
        // SAFETY: the job is whole for the call, and the shim hands over a module of this context or null.
        self.execute(|job| unsafe {
            OwnedModule::adopt(ffi::kpipe_clang_generate(context.raw(), job))
        })
    }

    /// Gives an object file for this machine. `rewrite` gets the IR before any pass has run.
    pub fn compile_for_host(&self, context: &Context, rewrite: fn(Module<'_>)) -> Report<Vec<u8>> {
        unsafe extern "C" fn call(rewrite: *const c_void, module: LLVMModuleRef) {
            // SAFETY: the shim passes back the `state` below.
            (unsafe { *rewrite.cast::<fn(Module<'_>)>() })(Module::wrap(module));
        }
        self.execute(|job| {
            let mut objects = Vec::new();
            let (state, sink) = (std::ptr::from_ref(&rewrite), TextSink::new(&mut objects));
            // SAFETY: the job, the state and the sink are whole for the call.
            unsafe { ffi::kpipe_clang_make_object(context.raw(), job, call, state.cast(), sink) };
            objects.pop()
        })
    }

    /// Takes the arguments for those of clang's driver, and gives those that it has for `clang -cc1`.
    pub fn translate_flags(&self) -> Report<Vec<Vec<u8>>> {
        self.execute(|job| {
            let mut arguments = Vec::new();
            // SAFETY: the job and the sink are whole for the call.
            unsafe { ffi::kpipe_clang_translate_flags(job, TextSink::new(&mut arguments)) };
            Some(arguments).filter(|arguments| !arguments.is_empty())
        })
    }

    /// Gives a precompiled header.
    pub fn precompile(&self) -> Report<Vec<u8>> {
        self.execute(|job| {
            let mut headers = Vec::new();
            // SAFETY: the job and the sink are whole for the call.
            unsafe { ffi::kpipe_clang_make_header(job, TextSink::new(&mut headers)) };
            headers.pop()
        })
    }

    /// Takes the arguments for those of clang's driver, and gives the include folders that it chooses.
    pub(super) fn ask_driver(&self) -> Report<Vec<PathBuf>> {
        self.execute(|job| {
            let mut folders = Vec::new();
            // SAFETY: the job and the sink are whole for the call.
            unsafe { ffi::kpipe_clang_ask_driver(job, TextSink::new(&mut folders)) };
            Some(folders.iter().map(|name| path(name).to_owned()).collect())
        })
    }

    fn execute<T>(&self, action: impl FnOnce(*const c_void) -> Option<T>) -> Report<T> {
        let arguments: Vec<_> = self.arguments.iter().map(|text| text.as_ptr()).collect();
        let wider_builtins: Vec<_> = (self.wider_builtins.iter())
            .map(|(name, wider)| WiderBuiltin {
                name: Text::new(name),
                wider: Text::new(wider),
            })
            .collect();
        let users_macros: Vec<_> = (self.users_macros.iter())
            .map(|(name, value)| UsersMacro {
                name: Text::new(name),
                value: Text::new(value.unwrap_or_default()),
            })
            .collect();
        let current_folder = self.files.current_folder();
        let findings = Inbox::default();
        let mut trees = Vec::new();
        let state = State {
            run: self,
            lent: RefCell::default(),
            sorter: RefCell::default(),
            seen: RefCell::default(),
        };
        let result = {
            let tree = TextSink::new(&mut trees);
            let job = ClangJob {
                arguments: arguments.as_ptr(),
                argument_count: arguments.len(),
                epilogue: Text::new(self.epilogue),
                current_folder: Text::new(current_folder.as_os_str().as_bytes()),
                wider_builtins: wider_builtins.as_ptr(),
                wider_builtin_count: wider_builtins.len(),
                users_macros: users_macros.as_ptr(),
                users_macro_count: users_macros.len(),
                tree: self.describe_tree.then_some(&tree),
                findings: findings.sink(),
                state: &state,
                find_file,
                diagnose,
                see,
                is_users_file,
                respell_asm,
            };
            action(std::ptr::from_ref(&job).cast())
        };
        let sorter = state.sorter.take();
        Report {
            result,
            messages: sorter.kept,
            host_errors: sorter.host_errors,
            findings: findings.take().into_iter().map(Finding::of).collect(),
            tree: trees.pop(),
            seen: state.seen.take(),
        }
    }
}

/// What the shim's questions are answered from.
struct State<'a> {
    run: &'a Run<'a>,
    /// clang holds pointers into these until the run ends.
    lent: RefCell<Vec<Entry>>,
    sorter: RefCell<Sorter>,
    seen: RefCell<Seen>,
}

fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

extern "C" fn find_file(state: &State<'_>, name: Text<'_>, opens: bool, found: &mut FoundFile<'_>) {
    const ENOENT: i32 = 2;
    const EIO: i32 = 5;
    const EISDIR: i32 = 21;
    let entry = match state.run.files.find(path(name.bytes()), opens) {
        Ok(entry) if opens && entry.is_folder => return found.error = EISDIR,
        Ok(entry) => entry,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return found.error = ENOENT,
        Err(error) => return found.error = error.raw_os_error().unwrap_or(EIO),
    };
    // SAFETY: the bytes lie on the heap, where `state.lent` keeps them until the shim is done.
    let lend = |bytes: &[u8]| Text::new(unsafe { &*std::ptr::from_ref(bytes) });
    found.is_folder = entry.is_folder;
    (found.device, found.inode) = entry.identity;
    found.size = entry.size;
    found.modified = entry.modified;
    if let Some(name) = &entry.name {
        found.name = lend(name.as_os_str().as_bytes());
    }
    if let Some(contents) = &entry.contents {
        found.contents = lend((**contents).as_ref());
    }
    state.lent.borrow_mut().push(entry);
}

extern "C" fn diagnose(state: &State<'_>, diagnostic: &RawDiagnostic<'_>) -> bool {
    state.sorter.borrow_mut().sort(diagnostic)
}

extern "C" fn see(state: &State<'_>, what: Sighting, which: Text<'_>) {
    let mut seen = state.seen.borrow_mut();
    let as_path = || path(which.bytes()).to_owned();
    match what {
        Sighting::UserFile => seen.user_files.insert(as_path()),
        Sighting::SystemFile => seen.system_files.insert(as_path()),
        Sighting::Listing => seen.listed_folders.insert(as_path()),
        Sighting::SearchedHeader => seen.searched_headers.insert(as_path()),
        Sighting::Condition => seen.conditions.insert(which.owned()),
        Sighting::BuiltinMacro => seen.builtin_macros.insert(which.owned()),
    };
}

extern "C" fn is_users_file(state: &State<'_>, file: Text<'_>, is_system_header: bool) -> bool {
    let files = state.run.files;
    files.is_users(path(file.bytes()), is_system_header)
}

extern "C" fn respell_asm(
    state: &State<'_>,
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
    if let Some(spelling) = (state.run.respell_asm)(literal) {
        sink.put(&spelling);
    }
}
