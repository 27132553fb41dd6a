//! A [`Run`] on the disk's files and a few more.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

use super::{Entry, Files, Finding, Report, RespellAsm, Run};
use crate::{Context, Message, OwnedModule};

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
        self.execute(|run| run.compile(context))
    }

    /// Writes a precompiled header to the `-o` among the arguments.
    pub fn precompile(&self) -> Outcome<()> {
        let mut arguments = self.arguments.iter().map(|text| text.as_bytes());
        let output = arguments.find(|&text| text == b"-o").and(arguments.next());
        let outcome = self.execute(|run| {
            let mut report = run.precompile();
            report.seen.user_files.append(&mut report.seen.system_files);
            report
        });
        let write = |header| fs::write(OsStr::from_bytes(output?), header).ok();
        Outcome {
            result: outcome.result.and_then(write),
            messages: outcome.messages,
            findings: outcome.findings,
            tree: outcome.tree,
            inputs: outcome.inputs,
        }
    }

    fn execute<T>(&self, action: impl FnOnce(&Run<'_>) -> Report<T>) -> Outcome<T> {
        let report = action(&Run {
            epilogue: self.epilogue,
            respell_asm: self.respell_asm,
            describe_tree: self.describe_tree,
            users_macros: &[("__NVCC__", Some("1"))],
            ..Run::new(self.arguments, &OverDisk(self.files))
        });
        let host_errors = report.host_errors.into_iter().map(|error| {
            let code = "host-error".to_owned();
            Finding::HostError(Message {
                code,
                ..error.message
            })
        });
        let plain = |file: &PathBuf| file.strip_prefix(".").unwrap_or(file).to_owned();
        let messages = report.messages.into_iter();
        Outcome {
            result: report.result,
            messages: messages.map(|said| said.message).collect(),
            findings: host_errors.chain(report.findings).collect(),
            tree: report.tree,
            inputs: report.seen.user_files.iter().map(plain).collect(),
        }
    }
}

thread_local! {
    static WAS_FOUND: RefCell<BTreeMap<PathBuf, bool>> = RefCell::default();
}

/// The files that this thread's jobs have read since the last call, and those that they looked for in vain.
pub fn take_file_lookups() -> (Vec<PathBuf>, Vec<PathBuf>) {
    let (mut found, mut absent) = (Vec::new(), Vec::new());
    for (path, was_found) in WAS_FOUND.take() {
        if was_found { &mut found } else { &mut absent }.push(path);
    }
    (found, absent)
}

/// The disk, with these paths and contents over it.
pub(super) struct OverDisk<'a>(pub &'a [(&'a str, &'a str)]);

impl Files for OverDisk<'_> {
    fn find(&self, path: &Path, opens: bool) -> io::Result<Entry> {
        let given = || (0..).zip(self.0);
        let plain = path.strip_prefix(".").unwrap_or(path);
        if let Some((number, (_, text))) = given().find(|(_, (name, _))| Path::new(name) == plain) {
            return Ok(Entry::virtual_file(number, Rc::new(text.to_string())));
        }
        let found = path.metadata().map(|metadata| Entry::on_disk(&metadata));
        let inside = given().find(|(_, (name, _))| Path::new(name).starts_with(plain));
        if let (Err(_), Some((number, _))) = (&found, inside) {
            let depth = plain.components().count() as u64;
            return Ok(Entry::virtual_folder((depth << 32) + number));
        }
        if !found.as_ref().is_ok_and(|entry| entry.is_folder) {
            WAS_FOUND.with_borrow_mut(|lookups| lookups.insert(path.to_owned(), found.is_ok()));
        }
        match found? {
            file if opens && !file.is_folder => Ok(file.holding(Rc::new(fs::read(path)?))),
            entry => Ok(entry),
        }
    }

    fn current_folder(&self) -> PathBuf {
        std::env::current_dir().unwrap_or_default()
    }

    fn is_users(&self, _: &Path, is_system_header: bool) -> bool {
        !is_system_header
    }
}
