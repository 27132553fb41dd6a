//! Errors and warnings, in the form that every stage reports them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::code::Code;

/// A tool died: an LLVM fatal error, a signal or a panic. Always a fault of kpipe's.
pub const CRASH: &str = Code::Crash.name();
/// A ptxas error that kpipe could not explain. Always a fault of kpipe's.
pub const PTXAS: &str = Code::Ptxas.name();

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Warning,
    Error,
}

/// A place in a user's file. Lines and columns count from 1; a column counts bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    /// Relative to the pipeline file's folder where it lies below it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
}

impl Location {
    /// A line or column of 0 means unknown.
    pub fn new(file: impl Into<String>, line: u32, column: u32) -> Self {
        let known = |number| (number > 0).then_some(number);
        Self {
            file: Some(file.into()),
            line: known(line),
            column: known(column),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Diagnostic {
    pub severity: Severity,
    /// The name of a [`Code`].
    pub code: String,
    /// Read alone, it names the thing at fault and its value, as the user spelt them.
    pub message: String,
    #[serde(flatten)]
    pub location: Box<Location>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The remedy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(severity: Severity, code: &str, message: impl Into<String>) -> Self {
        Self {
            severity,
            code: code.to_owned(),
            message: message.into(),
            location: Box::default(),
            notes: Vec::new(),
            help: None,
        }
    }

    pub fn error(code: &str, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    pub fn warning(code: &str, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    #[must_use]
    pub fn at(mut self, location: Location) -> Self {
        *self.location = location;
        self
    }

    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn is(&self, code: Code) -> bool {
        self.code == code.name()
    }
}

impl Code {
    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.name(), message)
    }

    pub fn warning(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::warning(self.name(), message)
    }
}

/// A diagnostic, with what it is about as far as that is known.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    #[serde(flatten)]
    pub diagnostic: Diagnostic,
    /// As the report's `kernels` or `launches` name it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernel: Option<String>,
    /// The name of the source that failed to build.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// An index into the report's `launches`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub launch: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub block: Option<[u32; 3]>,
    /// Within the block.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thread: Option<[u32; 3]>,
}

impl Finding {
    #[must_use]
    pub fn in_thread(mut self, block: [u32; 3], thread: [u32; 3]) -> Self {
        self.block = Some(block);
        self.thread = Some(thread);
        self
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostic.fmt(f)
    }
}

impl std::error::Error for Finding {}

impl From<Diagnostic> for Finding {
    fn from(diagnostic: Diagnostic) -> Self {
        Self {
            diagnostic,
            kernel: None,
            source: None,
            launch: None,
            block: None,
            thread: None,
        }
    }
}

/// Whose fault a failure is. It decides the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Blame {
    /// A kernel failed to build, faulted, or gave a wrong result.
    Kernel = 1,
    /// A wrong command line or pipeline file.
    Usage = 2,
    /// A tool or device is missing.
    Missing = 3,
}

/// What stops a whole command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub blame: Blame,
    pub diagnostics: Vec<Diagnostic>,
}

impl Failure {
    pub fn kernel(diagnostic: Diagnostic) -> Self {
        Self {
            blame: Blame::Kernel,
            diagnostics: vec![diagnostic],
        }
    }

    pub fn usage(diagnostic: Diagnostic) -> Self {
        Self {
            blame: Blame::Usage,
            diagnostics: vec![diagnostic],
        }
    }

    pub fn missing(diagnostic: Diagnostic) -> Self {
        Self {
            blame: Blame::Missing,
            diagnostics: vec![diagnostic],
        }
    }
}

/// Each message on a line of its own.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let messages: Vec<_> = self.diagnostics.iter().map(|it| &*it.message).collect();
        f.write_str(&messages.join("\n"))
    }
}

impl std::error::Error for Failure {}
