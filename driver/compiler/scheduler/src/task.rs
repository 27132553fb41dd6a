//! What a [`crate::Compiler`] is asked for, and what it gives.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Failure, Finding};
use kpipe_protocol::MemoryFile;
use kpipe_protocol::internal::lookups::{Lookup, SharedLookups};

use crate::{Output, Progress, Request};

/// A request, with what it can't hold itself.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Task<'a> {
    pub request: &'a Request,
    /// Sources and headers that are on no disk.
    pub files: &'a [MemoryFile],
    pub cancel: Option<&'a Cancel>,
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

impl<'a> Task<'a> {
    pub fn new(request: &'a Request) -> Self {
        Self {
            request,
            files: &[],
            cancel: None,
            progress: &|_| (),
        }
    }
}

/// Stops the tasks that hold it, or a clone of it, from any thread. They fail with the code `cancelled`.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// For other work that should stop with it, and for a signal handler to set.
    pub fn flag(&self) -> &AtomicBool {
        &self.0
    }

    pub(crate) fn check(cancel: Option<&Self>) -> Result<(), Failure> {
        if cancel.is_some_and(Self::is_cancelled) {
            let error = Code::Cancelled.error("the build was cancelled");
            return Err(Failure::usage(error));
        }
        Ok(())
    }
}

/// A build that has run, though some of its kernels may have failed.
#[derive(Default)]
#[non_exhaustive]
pub struct Compiled {
    pub output: Output,
    /// By source and entry.
    pub(crate) declared: HashMap<(String, String), String>,
    pub(crate) subjects: HashMap<Diagnostic, Subject>,
    pub(crate) lookups: Vec<Lookup>,
    pub(crate) shared: Vec<Arc<SharedLookups>>,
}

/// What a diagnostic is about.
pub(crate) struct Subject {
    pub source: String,
    pub kernel: Option<String>,
}

impl Compiled {
    /// The output's diagnostics, each with its source, and its kernel if it arose in building one.
    pub fn findings(&self) -> Vec<Finding> {
        let with_subject = |diagnostic: &Diagnostic| {
            let mut finding = Finding::from(diagnostic.clone());
            if let Some(subject) = self.subjects.get(diagnostic) {
                finding.source = Some(subject.source.clone());
                finding.kernel.clone_from(&subject.kernel);
            }
            finding
        };
        self.output.diagnostics.iter().map(with_subject).collect()
    }

    /// The absolute paths of what was read besides [`Output::inputs`]: clang's, the toolkit's and the host's
    /// headers, the builtins and LLVM.
    pub fn toolchain_files(&self) -> Vec<PathBuf> {
        let shared = self.shared.iter().filter_map(|list| list.unpack());
        let all = shared.flatten().chain(self.lookups.iter().cloned());
        let read = all.filter(Lookup::was_read).map(|lookup| lookup.path);
        let mut files: BTreeSet<_> = read.collect();
        for input in &self.output.inputs {
            files.remove(input);
        }
        files.into_iter().collect()
    }

    /// The parameters of a kernel in OpenCL or CUDA as JSON: a list of `Param`s, in which a pointer also has
    /// its `pointee` unless that is incomplete or over 1 KiB, and an integer says whether it is `signed`.
    pub fn declared_params(&self, source: &str, entry: &str) -> Option<&str> {
        let key = (source.to_owned(), entry.to_owned());
        self.declared.get(&key).map(String::as_str)
    }
}

impl fmt::Debug for Compiled {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.output.fmt(formatter)
    }
}
