//! Runs `testdata/corpus` and `testdata/libraries` on the simulator, from kpipe's PTX and from nvcc's.

#[allow(dead_code, reason = "shared with the other tests")]
#[path = "commands/project.rs"]
mod project;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use kpipe_tools::Toolkit;
use libtest_mimic::{Arguments, Trial};
use project::{Project, column, text};

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for folder in ["corpus", "libraries"].into_iter().flat_map(entries) {
        for (way, check) in [("kpipe", from_kpipe as fn(&Path)), ("nvcc", from_nvcc)] {
            let folder = folder.clone();
            trials.push(Trial::test(
                format!("{}::{way}", name(&folder)),
                move || {
                    check(&folder);
                    Ok(())
                },
            ));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn entries(folder: &str) -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../testdata")
        .join(folder);
    let entries: Vec<_> = fs::read_dir(root)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!entries.is_empty());
    entries
}

fn name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

fn copy_of(folder: &Path) -> Project {
    let project = Project::empty();
    for file in fs::read_dir(folder)
        .unwrap()
        .flatten()
        .filter(|file| file.path().is_file())
    {
        fs::copy(file.path(), project.path(file.file_name())).unwrap();
    }
    project
}

/// Replaces the CUDA source `NAME.cu` with the `NAME.ptx` that nvcc makes of it.
fn compile_with_nvcc(project: &Project, name: &str) {
    let toolkit = Toolkit::find().unwrap();
    let (source, ptx) = (format!("{name}.cu"), format!("{name}.ptx"));
    let output = Command::new(toolkit.root.join("bin/nvcc"))
        .args(["-ptx", "-arch=sm_80", "-lineinfo", "-o"])
        .args([project.path(&ptx), project.path(&source)])
        .output()
        .expect("the toolkit has nvcc");
    assert!(output.status.success(), "{}", text(&output.stderr));
    project.edit("pipeline.toml", &source, &ptx);
}

fn passes(project: &Project, command: &str) {
    let report = project.report(command, 0);
    let statuses = column(&report, "launches", "status");
    assert!(
        !statuses.is_empty() && statuses.iter().all(|&status| status == "passed"),
        "{report:#}"
    );
}

fn from_kpipe(folder: &Path) {
    passes(&copy_of(folder), "run --check races --deny-warnings");
}

fn from_nvcc(folder: &Path) {
    let project = copy_of(folder);
    compile_with_nvcc(&project, name(folder));
    passes(&project, "run --check races --deny-warnings");
}
