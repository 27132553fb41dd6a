//! Fetches piglit, and says which of its programs count.

use std::path::{Path, PathBuf};

use anyhow::Result;
use kpipe_bench::package;

use crate::header::Program;

const FOLDERS: [&str; 2] = ["tests/cl/program", "generated_tests/cl"];

/// Returns the folder that holds [`FOLDERS`], downloading Debian's package unless it is there.
pub fn fetch(cache: &Path) -> Result<PathBuf> {
    package::fetch(cache, "piglit", "usr/lib/*/piglit", &FOLDERS)
}

/// Every program's path below `root`, sorted.
pub fn all(root: &Path) -> Result<Vec<String>> {
    let escaped = glob::Pattern::escape(&root.to_string_lossy());
    let mut names = Vec::new();
    for folder in FOLDERS {
        for extension in ["cl", "program_test"] {
            for path in glob::glob(&format!("{escaped}/{folder}/**/*.{extension}"))? {
                names.push(path?.strip_prefix(root)?.to_string_lossy().into_owned());
            }
        }
    }
    names.sort();
    Ok(names)
}

pub fn sample() -> Vec<String> {
    include_str!("sample.txt")
        .lines()
        .map(str::to_owned)
        .collect()
}

/// Why a program says nothing about kpipe, if so.
pub fn reason_to_leave_out(name: &str, program: &Program) -> Option<&'static str> {
    if program.names_a_device || name.contains("amdgcn") {
        Some("for another vendor's device")
    } else if name.ends_with("-should-skip.cl") {
        Some("meant to be skipped")
    } else if name.ends_with("/include-directories.cl") {
        Some("the package lacks its header")
    } else {
        None
    }
}
