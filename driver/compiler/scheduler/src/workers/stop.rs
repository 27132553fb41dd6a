//! Why a worker or ptxas gave no result, in words that name the real cause.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Failure};
use kpipe_protocol::MISMATCH;
use kpipe_protocol::internal::{MISMATCH_STATUS, NO_MEMORY_STATUS};
use rustix::process::{Resource, Signal, getrlimit};

use crate::limits;

/// The status with which the system's loader ends a program.
const NOT_LOADED: i32 = 127;
/// What LLVM, C++, Rust and ptxas print before they end a process that was refused memory.
const REFUSED_MEMORY: [&str; 4] = [
    "out of memory",
    "bad_alloc",
    "memory allocation of",
    "Memory allocation failure",
];
/// The signals that a program brings upon itself.
const FAULTS: [Signal; 7] = [
    Signal::ABORT,
    Signal::BUS,
    Signal::FPE,
    Signal::ILL,
    Signal::SEGV,
    Signal::SYS,
    Signal::TRAP,
];

pub enum Stop {
    Refused(Failure),
    /// Each with its limit.
    TimedOut(Duration),
    OverMemory(u64),
    /// The worker's answer can't be read.
    Mismatch,
    Died(Death),
}

pub struct Death {
    pub status: Option<ExitStatus>,
    /// What it printed.
    pub log: String,
}

impl Stop {
    /// `what` is the kernel or source that the worker had, in backquotes.
    pub fn into_failure(self, what: &str) -> Failure {
        self.during(&format!("compiling {what}"))
    }

    /// `work` is as in "compiling `k.cl`".
    pub fn during(self, work: &str) -> Failure {
        match self {
            Self::Refused(failure) => failure,
            Self::TimedOut(limit) => Failure::kernel(limits::out_of_time(work, limit)),
            Self::OverMemory(limit) => Failure::kernel(limits::out_of_memory(work, limit)),
            Self::Mismatch => missing(MISMATCH, "install both programs again"),
            Self::Died(death) => death.of_worker(work),
        }
    }
}

pub fn missing(message: impl Into<String>, help: &str) -> Failure {
    Failure::missing(Code::MissingTool.error(message).help(help))
}

impl Death {
    fn code(&self) -> Option<i32> {
        self.status?.code()
    }

    fn of_worker(&self, work: &str) -> Failure {
        if self.code() == Some(MISMATCH_STATUS.into()) {
            return Stop::Mismatch.during(work);
        }
        // The loader also fails on a library that it found and has no room for.
        if self.code() == Some(NOT_LOADED)
            && (users_memory_limit().is_none() || self.log.contains("cannot open"))
        {
            let reason = self.log.rsplit("libraries: ").next().unwrap_or_default();
            return missing(
                format!("LLVM 22 or clang 22 is missing: {}", reason.trim()),
                "install them: `apt-get install clang-22 libclc-22`",
            );
        }
        if self.log.contains("has overflowed its stack") {
            return Failure::kernel(limits::out_of_stack(work));
        }
        Failure::kernel(self.outside_cause(work).unwrap_or_else(|| self.crash(work)))
    }

    /// The error, if the system or another program ended the process.
    pub fn outside_cause(&self, work: &str) -> Option<Diagnostic> {
        if let Some(status) = self.status
            && let Some(signal) = status.signal()
            && !FAULTS.iter().any(|fault| fault.as_raw() == signal)
        {
            let message = format!("the process that was {work} was killed from outside: {status}");
            return Some(Code::Killed.error(message).help(
                "the system does that when memory runs out or at a `ulimit`; try again, perhaps with fewer jobs",
            ));
        }
        let says_so = self.code() == Some(NO_MEMORY_STATUS.into())
            || REFUSED_MEMORY.iter().any(|sign| self.log.contains(sign));
        let message = match users_memory_limit() {
            Some(limit) if says_so => format!("{work} needed more memory than {limit} allows"),
            // Not all code checks that it got its memory.
            Some(limit) if self.fatal_error().is_none() && self.log.lines().count() < 3 => {
                format!("the compiler died while {work}, most likely of the memory limit {limit}")
            }
            None if says_so => format!("{work} needed more memory than the system would give"),
            _ => return None,
        };
        Some(
            Code::OverLimit
                .error(message)
                .help("allow more memory, or run fewer jobs"),
        )
    }

    fn fatal_error(&self) -> Option<&str> {
        let mut lines = self.log.lines();
        lines.find_map(|line| line.strip_prefix("LLVM ERROR: "))
    }

    fn crash(&self, work: &str) -> Diagnostic {
        const MOST_NOTES: usize = 6;
        let status = self.status.map(|status| status.to_string());
        let cause = self.fatal_error().or(status.as_deref()).unwrap_or_default();
        let crash = Code::Crash
            .error(format!("the compiler died while {work}: {cause}"))
            .help("this is a fault of kpipe's, or of a plugin's; please report it with the source");
        let lines = self.log.lines().map(str::trim);
        let notes = lines.filter(|line| !line.is_empty()).take(MOST_NOTES);
        notes.fold(crash, Diagnostic::note)
    }
}

/// The limit that this process has, and so its children, as the shell sets it.
fn users_memory_limit() -> Option<String> {
    let limits = [(Resource::As, 'v'), (Resource::Data, 'd')];
    limits.into_iter().find_map(|(resource, flag)| {
        let kib = getrlimit(resource).current? / 1024;
        Some(format!("`ulimit -{flag} {kib}`"))
    })
}
