//! Tells `kpipe exec` what went wrong.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, PoisonError};

use kpipe_core::code::Code;
use kpipe_core::diagnostic::{Diagnostic, Finding, Location};
use kpipe_exec::Settings;
use kpipe_exec::journal::{self, Entry};
use kpipe_sim::{Failure, Site};

use crate::status::Status;

/// The command's settings and its folder.
pub static COMMAND: LazyLock<Option<(Settings, PathBuf)>> = LazyLock::new(Settings::from_env);

pub fn send(entry: &Entry) {
    let is_sent = |(_, folder): &(_, PathBuf)| journal::append(folder, entry).is_ok();
    if COMMAND.as_ref().is_some_and(is_sent) {
        return;
    }
    // This process has outlived the command, or never had one.
    let findings = match entry {
        Entry::Launch { findings, .. } => findings,
        Entry::Finding(finding) => std::slice::from_ref(finding),
        _ => &[],
    };
    for finding in findings {
        let _ = writeln!(std::io::stderr(), "kpipe exec: {finding}");
    }
}

pub fn tell(diagnostic: Diagnostic) {
    send(&Entry::Finding(diagnostic.into()));
}

pub fn tell_once(diagnostic: Diagnostic) {
    static TOLD: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let mut told = TOLD.lock().unwrap_or_else(PoisonError::into_inner);
    if told.insert(diagnostic.message.clone()) {
        tell(diagnostic);
    }
}

/// `what` is a function's name in backquotes, or a phrase such as "a cube map".
pub fn unsupported(what: &str) -> Status {
    tell_once(Code::Unsupported.warning(format!(
        "the program uses {what}, which `kpipe exec` does not support"
    )));
    Status::NOT_SUPPORTED
}

/// A kernel's name as its source spells it.
pub fn source_name(entry: &str) -> String {
    let options = cpp_demangle::DemangleOptions::new()
        .no_params()
        .no_return_type();
    let symbol = cpp_demangle::Symbol::new(entry)
        .ok()
        .filter(|_| entry.starts_with("_Z"));
    let demangled = symbol.and_then(|symbol| symbol.demangle_with_options(&options).ok());
    let name = demangled.as_deref().unwrap_or(entry);
    // numba puts its compiler's settings into ABI tags.
    let mut parts = name.split("[abi:");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |name, part| {
        name + part.split_once(']').map_or(part, |(_, rest)| rest)
    })
}

pub fn finding(entry: &str, mut failure: Failure) -> Finding {
    if failure.kernel.is_some() {
        failure.kernel = Some(source_name(entry));
    }
    let mut diagnostic = match failure.code {
        // The program is told at once, and may well expect it.
        Code::InvalidLaunch if failure.thread.is_none() => {
            failure.code.warning(failure.to_string())
        }
        code => code.error(failure.to_string()),
    };
    diagnostic.help = failure.help;
    match failure.site {
        Some(Site {
            source: Some((file, line, column)),
            ..
        }) => {
            diagnostic = diagnostic.at(Location::new(file, line, column));
        }
        Some(site) => {
            let place = place(&site);
            diagnostic = diagnostic.note(format!(
                "at {place}; `-lineinfo` would give the source's line"
            ));
        }
        None => {}
    }
    if let Some(other) = &failure.other_site {
        diagnostic = diagnostic.note(format!("the other is at {}", place(other)));
    }
    let finding = Finding::from(diagnostic);
    match failure.block.zip(failure.thread) {
        Some((block, thread)) => finding.in_thread(block, thread),
        None => finding,
    }
}

fn place(site: &Site) -> String {
    match &site.source {
        Some((file, line, _)) => format!("{file}:{line}"),
        None => format!("line {} of the PTX", site.ptx_line),
    }
}
