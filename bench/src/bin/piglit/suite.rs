//! Fetches piglit, and says which of its programs count.

use std::path::{Path, PathBuf};

use anyhow::Result;
use kpipe_bench::package;

use crate::header::Program;

const FOLDERS: [&str; 2] = ["tests/cl/program", "generated_tests/cl"];
/// For `bench/opencl/hosts.py`, so that the large package is unpacked only once.
const OWN_PROGRAMS: [&str; 3] = [
    "bin/cl-*",
    "lib/libpiglitutil.so*",
    "lib/libpiglitutil_cl.so*",
];

/// Returns the folder that holds all of these, downloading Debian's package unless it is there.
pub fn fetch(cache: &Path) -> Result<PathBuf> {
    let members = [&FOLDERS[..], &OWN_PROGRAMS].concat();
    package::fetch(
        &cache.join("with-programs"),
        "piglit",
        "usr/lib/*/piglit",
        &members,
    )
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
