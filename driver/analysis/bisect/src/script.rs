//! The user's own shell commands, for `--build` and `--test`.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use kpipe_formats::regression::Verdict;
use kpipe_formats::text::decode;

use crate::{process, scratch};

/// As `git bisect run` reads it.
const SKIP: i32 = 125;
const LAST_BAD: i32 = 127;

/// A shell command, and where and with what it runs.
pub struct Script {
    flag: &'static str,
    pub command: Command,
    text: String,
}

struct Ending {
    /// `None` past the time limit. Death by a signal counts as a shell counts it.
    status: Option<i32>,
    account: String,
}

impl Script {
    pub fn new(flag: &'static str, text: &str) -> Self {
        Self {
            flag,
            command: Command::new("sh"),
            text: text.to_owned(),
        }
    }

    /// Why it failed, if it did.
    pub fn failure(self, limit: Duration) -> Result<Option<String>, Failure> {
        let ending = self.run(limit)?;
        Ok((ending.status != Some(0)).then_some(ending.account))
    }

    pub fn verdict(self, limit: Duration) -> Result<(Verdict, String), Failure> {
        let Ending { status, account } = self.run(limit)?;
        match status {
            Some(0) => Ok((Verdict::Good, account)),
            None | Some(SKIP) => Ok((Verdict::Skipped, account)),
            Some(..=LAST_BAD) => Ok((Verdict::Bad, account)),
            Some(_) => {
                let help = "a status above 127 ends the search; to count a crash as bad, append `|| exit 1`";
                Err(Failure::usage(Code::Interrupted.error(account).help(help)))
            }
        }
    }

    fn run(mut self, limit: Duration) -> Result<Ending, Failure> {
        let folder = scratch()?;
        let log = folder.path().join("log");
        // Into a file, since a build server that it starts would hold a pipe open.
        let wrapper = r#"sh -c "$1" >"$2" 2>&1; exit $?"#;
        self.command
            .args(["-c", wrapper, "sh", &self.text])
            .arg(&log);
        let output = process::run(&mut self.command, limit)?;
        let status = output.map(|output| output.status.code().unwrap_or(i32::MAX));
        let how = match status {
            Some(status) => format!("exits with {status}"),
            None => format!("took longer than the limit of {} s", limit.as_secs()),
        };
        let account = format!("`{}` {how}{}", self.flag, last_words(&log));
        Ok(Ending { status, account })
    }
}

fn last_words(log: &Path) -> String {
    let said = decode(&fs::read(log).unwrap_or_default());
    match said.trim_end().lines().last() {
        Some(line) => format!(": {}", line.trim()),
        None => String::new(),
    }
}
