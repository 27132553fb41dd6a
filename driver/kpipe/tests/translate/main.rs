//! `kpipe translate`. The referee is the CUDA kernel itself, or the corpus's expected values.

#[allow(dead_code)]
#[path = "../commands/project.rs"]
mod project;

mod agreement;
mod output;
mod pipelines;
mod random;

use std::fs;
use std::path::{Path, PathBuf};

use project::{Project, column, finish};
use serde_json::Value;

fn testdata(path: &str) -> PathBuf {
    project::testdata("..").join(path)
}

fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(testdata(folder)).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    assert!(!files.is_empty());
    files
}

fn name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

/// Each kernel's name and status.
fn statuses(report: &Value) -> Vec<(&str, &str)> {
    let names = column(report, "translation", "name").into_iter();
    names.zip(column(report, "translation", "status")).collect()
}

/// Has stock clang read a file as OpenCL C 1.2, for a device that is not kpipe.
fn check_with_clang(project: &Project, file: &str) {
    let flags =
        "-x cl -cl-std=CL1.2 --target=spir64 -fsyntax-only -Werror=incompatible-pointer-types";
    finish(project.command("clang-22", flags).arg(file), 0);
}
