//! How long and how much memory one job may take.

use std::time::Duration;

use kpipe_formats::diagnostic::{Diagnostic, Failure};

pub const TIME_VARIABLE: &str = "KPIPE_TIME_LIMIT";
pub const MEMORY_VARIABLE: &str = "KPIPE_MEMORY_LIMIT";

#[derive(Clone, Copy)]
pub struct Limits {
    /// For one source, one unit or one run of ptxas.
    pub time: Duration,
    /// For one worker.
    pub memory_mib: u64,
}

impl Limits {
    pub fn from_env() -> Result<Self, Failure> {
        Ok(Self {
            time: Duration::from_secs(number(TIME_VARIABLE, "seconds", 600)?),
            memory_mib: number(MEMORY_VARIABLE, "MiB", 8192)?,
        })
    }

    pub fn out_of_time(self, what: &str) -> Diagnostic {
        Diagnostic::error(
            "over-limit",
            format!("{what} took longer than the limit of {} s", self.time.as_secs()),
        )
        .help(format!(
            "set {TIME_VARIABLE} to more seconds, or look for a loop that unrolls or a template that recurses"
        ))
    }

    pub fn out_of_memory(self, what: &str) -> Diagnostic {
        Diagnostic::error(
            "over-limit",
            format!(
                "{what} needed more memory than the limit of {} MiB",
                self.memory_mib
            ),
        )
        .help(format!("set {MEMORY_VARIABLE} to more MiB"))
    }

    pub fn out_of_stack(what: &str) -> Diagnostic {
        Diagnostic::error(
            "over-limit",
            format!("{what} needed more stack than a worker has"),
        )
        .help(
            "look for an expression, a type or a chain of `else if` that nests many thousands deep",
        )
    }
}

pub fn number(variable: &str, unit: &str, default: u32) -> Result<u64, Failure> {
    let Some(text) = std::env::var_os(variable).filter(|text| !text.is_empty()) else {
        return Ok(default.into());
    };
    let number = text
        .to_string_lossy()
        .trim()
        .parse::<u32>()
        .ok()
        .filter(|&number| number > 0);
    number.map(u64::from).ok_or_else(|| {
        Failure::usage(Diagnostic::error(
            "bad-flag",
            format!(
                "{variable} is `{}`, not a whole number of {unit}",
                text.display()
            ),
        ))
    })
}
