//! Tells what went wrong: to `kpipe exec`, or without it to the standard error.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::LazyLock;

use kpipe_exec::Settings;
use kpipe_exec::journal::{self, Entry};
use kpipe_formats::diagnostic::Finding;

/// The settings and the folder of the `kpipe exec` above this process.
pub static COMMAND: LazyLock<Option<(Settings, PathBuf)>> = LazyLock::new(Settings::from_env);

pub fn text(finding: impl Into<Finding>) -> String {
    let typed = kpipe_library::raw::typed([finding]);
    typed.iter().map(ToString::to_string).collect()
}

pub fn tell(findings: impl IntoIterator<Item: Into<Finding>>) {
    for finding in findings.into_iter().map(Into::into) {
        send(&Entry::Finding(finding.clone()), &[finding]);
    }
}

/// `loaded` is such as `sm_90 ptx`.
pub fn launch(kernel: &str, loaded: String, stdout: String, findings: &[Finding]) {
    let lists_all = COMMAND.as_ref().is_some_and(|(it, _)| it.lists_launches);
    if lists_all || !findings.is_empty() {
        let entry = Entry::Launch {
            kernel: kernel.to_owned(),
            loaded,
            stdout,
            findings: findings.to_vec(),
        };
        send(&entry, findings);
    }
}

fn send(entry: &Entry, findings: &[Finding]) {
    let is_sent = |(_, folder): &(_, PathBuf)| journal::append(folder, entry).is_ok();
    if !COMMAND.as_ref().is_some_and(is_sent) {
        for finding in findings {
            let _ = writeln!(io::stderr(), "kpipe: {}", text(finding.clone()));
        }
    }
}
