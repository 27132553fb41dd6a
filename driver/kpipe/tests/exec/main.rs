//! Programs under `kpipe exec`. They are in `testdata/exec`, and check themselves.

#[allow(dead_code)]
#[path = "../commands/project.rs"]
mod project;

mod api;
mod builds;
mod command;

use std::path::{Path, PathBuf};
use std::process::Command;

use kpipe_tools::Toolkit;
use project::KPIPE;

fn source(file: &str) -> PathBuf {
    project::testdata("../exec").join(file)
}

/// NVIDIA's compiler, with the runtime that `-cudart` names so.
fn nvcc(runtime: &str) -> Command {
    let root = Toolkit::find().expect("`kpipe setup` has run").root;
    let mut command = Command::new(root.join("bin/nvcc"));
    command.arg(format!("-cudart={runtime}"));
    command
}

fn kpipe_nvcc() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kpipe-nvcc"));
    command.env("KPIPE_CACHE_DIR", scratch("cache"));
    command
}

/// For what several tests share.
fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("exec-{name}"))
}

fn exec(flags: &str, program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(KPIPE);
    command.arg("exec").args(flags.split_whitespace());
    command.arg("--").arg(program.as_ref());
    command
}
