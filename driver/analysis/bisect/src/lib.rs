//! From "it broke" to the commit, the pass or the tool, and to a small reproducer.
//!
//! Every step runs in another `kpipe` process, so that it can crash, hang, or be another build of kpipe.

#![forbid(unsafe_code)]

mod checkout;
pub mod commits;
pub mod diff;
pub mod markdown;
pub mod metric;
pub mod passes;
pub mod process;
pub mod reduce;
mod renumber;
pub mod resident;
mod scratch;
mod script;
pub mod search;
pub mod step;
mod symptom;
pub mod tools;

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use kpipe_formats::guard::{Guard, Role};

use crate::scratch::{Scratch, scratch};

fn unwritable<E: Display>(path: &Path) -> impl Fn(E) -> Failure {
    move |error| {
        Failure::usage(
            Code::WriteFailed.error(format!("can't write `{}`: {error}", path.display())),
        )
    }
}

/// Writes a file that the user is to keep.
fn publish(path: &Path, contents: &[u8], guard: &mut Guard) -> Result<(), Failure> {
    guard
        .write(Role::Code, path, |file| file.write_all(contents))
        .map_err(Failure::usage)
}

/// For scratch folders only. Makes the file's folder too.
fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Failure> {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    folder
        .and_then(|()| std::fs::write(path, contents))
        .map_err(unwritable(path))
}

fn copy(from: &Path, to: &Path) -> Result<(), Failure> {
    let folder = to.parent().map_or(Ok(()), std::fs::create_dir_all);
    folder
        .and_then(|()| std::fs::copy(from, to))
        .map(drop)
        .map_err(|error| {
            let message = format!(
                "can't copy `{}` to `{}`: {error}",
                from.display(),
                to.display()
            );
            Failure::usage(Code::WriteFailed.error(message))
        })
}
