//! What makes two failures the same one.

use std::sync::LazyLock;

use kpipe_formats::diagnostic::{Diagnostic, Finding};
use kpipe_formats::report::{LaunchReport, LaunchStatus};
use regex_lite::Regex;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Symptom {
    /// Of the pipeline file or the build. The message lacks all that is [`PASSING`].
    Error { code: String, message: String },
    /// A fault or a wrong result, whatever its values.
    Launch { kernel: String, code: String },
    /// A reading's subject.
    Over(String),
    /// `--test` says so.
    Tested,
}

/// What differs from one sighting of a failure to the next: addresses, lines, values and temporary folders.
static PASSING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"0[xX][[:xdigit:]]+|\b[[:xdigit:]]{8,}\b|kpipe-[[:alnum:]-]+/|\d")
        .expect("the pattern is valid")
});

impl Symptom {
    pub fn of(error: &Finding) -> Self {
        let code = error.diagnostic.code.clone();
        match (error.launch, &error.kernel) {
            (Some(_), Some(kernel)) => Self::Launch {
                kernel: kernel.clone(),
                code,
            },
            _ => Self::Error {
                code,
                message: PASSING
                    .replace_all(&error.diagnostic.message, "")
                    .into_owned(),
            },
        }
    }
}

/// `bisect tools` may run kpipe 0.1, whose reports name a diagnostic's launch only at the start of its message.
pub fn find_launch_by_title(error: &mut Finding, launches: &[LaunchReport]) {
    let is_it = |launch: &LaunchReport| {
        launch.status == LaunchStatus::Failed && opens_with_title(&error.diagnostic, launch)
    };
    error.launch = launches.iter().position(is_it);
    error.kernel = error.launch.map(|index| launches[index].kernel.clone());
}

fn opens_with_title(error: &Diagnostic, LaunchReport { name, kernel, .. }: &LaunchReport) -> bool {
    let title = if name == kernel {
        format!("kernel `{kernel}`")
    } else {
        format!("launch `{name}` of kernel `{kernel}`")
    };
    error.message.starts_with(&title)
}

#[cfg(test)]
mod tests {
    use kpipe_formats::code::Code;

    use super::*;

    #[test]
    fn one_crash_is_one_symptom_at_any_address() {
        let of = |message: &str| Symptom::of(&Code::Crash.error(message).into());
        let first = of(
            "Cannot select: 0x55d0fa3bc8e0: i32 = fadd t7, in /tmp/kpipe-aB3xQz/k.ll, at 7ffe3cab01d8",
        );
        let again = of(
            "Cannot select: 0x7f1c00eed100: i32 = fadd t12, in /tmp/kpipe-Zq9rTu/k.ll, at 7ffdbeef0a10",
        );
        let other = of(
            "Cannot select: 0x7f1c00eed100: i32 = fmul t12, in /tmp/kpipe-Zq9rTu/k.ll, at 7ffdbeef0a10",
        );
        assert_eq!(first, again);
        assert_ne!(first, other);
    }
}
