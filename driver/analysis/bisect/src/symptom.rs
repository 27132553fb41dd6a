//! What makes two failures the same one.

use kpipe_formats::diagnostic::Diagnostic;
use kpipe_formats::report::LaunchReport;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Symptom {
    /// Of the pipeline file or the build. The message has no digits, since lines and values come and go.
    Error { code: String, message: String },
    /// A fault or a wrong result, whatever its values.
    Launch { kernel: String, code: String },
    /// A reading's subject.
    Over(String),
}

impl Symptom {
    pub fn of(error: &Diagnostic, launches: &[LaunchReport]) -> Self {
        let code = error.code.clone();
        match launches.iter().find(|launch| is_about(error, launch)) {
            Some(launch) => Self::Launch {
                kernel: launch.kernel.clone(),
                code,
            },
            None => Self::Error {
                code,
                message: error.message.replace(|c: char| c.is_ascii_digit(), ""),
            },
        }
    }
}

/// A launch's errors open with its title.
pub fn is_about(error: &Diagnostic, LaunchReport { name, kernel, .. }: &LaunchReport) -> bool {
    let launch = if name == kernel {
        String::new()
    } else {
        format!("launch `{name}` of ")
    };
    error
        .message
        .starts_with(&format!("{launch}kernel `{kernel}`"))
}
