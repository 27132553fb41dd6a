//! Errors and warnings, in the form that every stage reports them.

use serde::{Deserialize, Serialize};

/// A tool died: an LLVM fatal error, a signal or a panic. Always a fault of kpipe's.
pub const CRASH: &str = "crash";
/// A ptxas error that kpipe could not explain. Always a fault of kpipe's.
pub const PTXAS: &str = "ptxas";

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
    /// Stable, in kebab case.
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
