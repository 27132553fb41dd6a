//! Follows the journal of the program's processes, and reports what they found.

use std::collections::HashSet;
use std::path::Path;

use kpipe_exec::journal::{Entry, Reader};
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Failure, Finding, Location};
use kpipe_formats::report::{DeviceKind, LaunchReport, LaunchStatus};

use super::scratch_failure;
use crate::output::Console;

pub struct Follower {
    /// `None` once it has proved unreadable.
    journal: Option<Reader>,
    keeps_launches: bool,
    shown: HashSet<Kind>,
    /// How many launches had only findings of kinds that were shown before.
    repeats: usize,
}

/// A loop of launches finds the same again and again, in other threads and at other offsets.
#[derive(PartialEq, Eq, Hash)]
struct Kind {
    kernel: String,
    code: String,
    location: Location,
    notes: Vec<String>,
}

impl Follower {
    pub fn new(folder: &Path, keeps_launches: bool) -> Result<Self, Failure> {
        Ok(Self {
            journal: Some(Reader::create(folder).map_err(scratch_failure)?),
            keeps_launches,
            shown: HashSet::new(),
            repeats: 0,
        })
    }

    pub fn catch_up(&mut self, console: &mut Console) {
        while let Some(journal) = &mut self.journal {
            match journal.next_entry() {
                Ok(Some(entry)) => self.take(entry, console),
                Ok(None) => return,
                Err(error) => {
                    let message = format!("can't read what the program's launches found: {error}");
                    console.fail(Failure::usage(Code::Io.error(message)));
                    self.journal = None;
                }
            }
        }
    }

    pub fn finish(mut self, console: &mut Console) {
        self.catch_up(console);
        if self.repeats > 0 && !console.is_json() {
            let repeats = self.repeats;
            console.aside(&format!(
                "kpipe: later launches with the same findings: {repeats}\n"
            ));
        }
    }

    fn take(&mut self, entry: Entry, console: &mut Console) {
        match entry {
            Entry::Launch {
                kernel,
                loaded,
                stdout,
                findings,
            } => {
                let has_failed = findings.iter().any(|it| it.diagnostic.is_error());
                let launch = LaunchReport {
                    name: kernel.clone(),
                    kernel,
                    device: DeviceKind::Sim,
                    status: if has_failed {
                        LaunchStatus::Failed
                    } else {
                        LaunchStatus::Unchecked
                    },
                    loaded: Some(loaded),
                    stdout,
                    run: None,
                };
                self.add_launch(launch, &findings, console);
            }
            // Each process tells of an unsupported call once, and a test suite has many processes.
            Entry::Finding(finding) => {
                let is_repeat =
                    !finding.diagnostic.is_error() && console.report.diagnostics.contains(&finding);
                if !is_repeat {
                    console.diagnose(Blame::Kernel, [finding]);
                }
            }
            _ => {}
        }
    }

    fn add_launch(&mut self, launch: LaunchReport, findings: &[Finding], console: &mut Console) {
        let mut is_repeat = !findings.is_empty();
        for Finding { diagnostic, .. } in findings {
            is_repeat &= !self.shown.insert(Kind {
                kernel: launch.kernel.clone(),
                code: diagnostic.code.clone(),
                location: (*diagnostic.location).clone(),
                notes: diagnostic.notes.clone(),
            });
        }
        if !is_repeat {
            return console.add_launch(launch, findings);
        }
        self.repeats += 1;
        if self.keeps_launches {
            console.quietly(|console| console.add_launch(launch, findings));
        }
    }
}
