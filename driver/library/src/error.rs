//! What goes wrong, as types.

use std::fmt;

use kpipe_device::Fault;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{self, Finding, Severity};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    Compile(CompileError),
    Launch(LaunchError),
}

/// A source is wrong, or a tool that builds it is missing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CompileError {
    /// The errors, and then any warnings.
    pub diagnostics: Vec<Diagnostic>,
}

/// A launch or a copy was refused, or the kernel faulted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaunchError {
    pub diagnostics: Vec<Diagnostic>,
    /// What the kernel printed.
    pub stdout: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: Code,
    pub message: String,
    pub file: Option<String>,
    /// Counts from 1, as does the column.
    pub line: Option<u32>,
    pub column: Option<u32>,
    pub notes: Vec<String>,
    /// The remedy.
    pub help: Option<String>,
    /// Of a fault, where the device knows whom to blame.
    pub block: Option<[u32; 3]>,
    pub thread: Option<[u32; 3]>,
}

impl Error {
    /// The first is an error.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        match self {
            Self::Compile(error) => &error.diagnostics,
            Self::Launch(error) => &error.diagnostics,
        }
    }

    pub fn has(&self, code: Code) -> bool {
        self.diagnostics().iter().any(|found| found.code == code)
    }

    pub(crate) fn compile(found: impl IntoIterator<Item = diagnostic::Diagnostic>) -> Self {
        let mut diagnostics = typed(found);
        diagnostics.sort_by_key(|found| found.severity != Severity::Error);
        Self::Compile(CompileError { diagnostics })
    }

    pub(crate) fn launch(found: impl IntoIterator<Item: Into<Finding>>) -> Self {
        Self::Launch(LaunchError {
            diagnostics: typed(found),
            stdout: String::new(),
        })
    }

    pub(crate) fn refusal(code: Code, message: impl Into<String>) -> Self {
        Self::launch([code.error(message)])
    }

    pub(crate) fn fault(fault: Fault) -> Self {
        let mut error = diagnostic::Diagnostic::error(&fault.code, fault.message);
        error.notes = fault.notes;
        error.help = fault.help;
        Self::launch([error])
    }
}

pub(crate) fn typed(found: impl IntoIterator<Item: Into<Finding>>) -> Vec<Diagnostic> {
    let convert = |Finding {
                       diagnostic,
                       block,
                       thread,
                       ..
                   }| Diagnostic {
        severity: diagnostic.severity,
        // A code that is not listed is a fault of kpipe's.
        code: diagnostic.code.parse().unwrap_or(Code::Crash),
        message: diagnostic.message,
        file: diagnostic.location.file,
        line: diagnostic.location.line,
        column: diagnostic.location.column,
        notes: diagnostic.notes,
        help: diagnostic.help,
        block,
        thread,
    };
    found.into_iter().map(Into::into).map(convert).collect()
}

/// `k.cu:3:7: error[code]: message`, then a line for each note and for the help.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{file}:")?;
            for number in [self.line, self.column].into_iter().flatten() {
                write!(f, "{number}:")?;
            }
            f.write_str(" ")?;
        }
        let severity = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
        };
        write!(f, "{severity}[{}]: {}", self.code, self.message)?;
        for note in &self.notes {
            write!(f, "\nnote: {note}")?;
        }
        match &self.help {
            Some(help) => write!(f, "\nhelp: {help}"),
            None => Ok(()),
        }
    }
}

fn list(diagnostics: &[Diagnostic], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let all: Vec<_> = diagnostics.iter().map(Diagnostic::to_string).collect();
    f.write_str(&all.join("\n"))
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        list(self.diagnostics(), f)
    }
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        list(&self.diagnostics, f)
    }
}

impl fmt::Display for LaunchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        list(&self.diagnostics, f)
    }
}

impl std::error::Error for Error {}
impl std::error::Error for CompileError {}
impl std::error::Error for LaunchError {}
impl std::error::Error for Diagnostic {}
