//! `diff`, `bisect` and `reduce`, each on a planted fault.

mod commits;
mod diff;
mod looking;
mod passes;
#[allow(dead_code, reason = "shared with the other tests")]
#[path = "../commands/project.rs"]
mod project;
mod reduce;
mod rust_plugin;
mod tools;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use project::{Project, column, finish, text};
use serde_json::Value;

/// Holds 48 values at once, so it needs at least that many registers.
const HUNGRY: &str = "int v[48]; volatile global int *p = x;
    _Pragma(\"unroll\") for (int i = 0; i < 48; i++) v[i] = p[i];
    _Pragma(\"unroll\") for (int i = 0; i < 48; i++) p[i] = v[47 - i];";

fn testdata(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../testdata")
        .join(path)
}

fn fixture(name: &str) -> Project {
    let project = Project::empty();
    for entry in fs::read_dir(testdata("bisect").join(name))
        .unwrap()
        .flatten()
    {
        fs::write(
            project.path(entry.file_name()),
            fs::read(entry.path()).unwrap(),
        )
        .unwrap();
    }
    project
}

fn kernel(name: &str, body: &str) -> String {
    format!("kernel void {name}(global int *x) {{ {body} }}\n")
}

/// Builds `k.cl`, and launches each kernel on a buffer that starts as 7, 2. `expect` is for the last.
fn pipeline(kernels: &[&str], expect: &str) -> String {
    let launch = |name| format!("[[launch]]\nkernel = '{name}'\nglobal = 1\nargs = ['x']\n");
    let launches: String = kernels.iter().map(launch).collect();
    format!(
        "[[source]]\npath = 'k.cl'\n[buffer.x]\ntype = 'i32'\ndata = [7, 2]\n{launches}expect.x = {expect}\n"
    )
}

/// Adds the plugin that swaps the operands of subtractions.
fn plant_plugin(project: &Project) {
    static PLUGIN: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let (project, source) = (Project::empty(), testdata("plugins/miscompile.cpp"));
        let flags = text(&finish(Command::new("llvm-config-22").arg("--cxxflags"), 0).stdout);
        finish(
            project
                .command("clang++-22", &format!("-shared -fPIC {flags} -o plugin.so"))
                .arg(source),
            0,
        );
        project.read("plugin.so")
    });
    fs::write(project.path("plugin.so"), &*PLUGIN).unwrap();
    project.edit(
        "pipeline.toml",
        "[[source]]",
        "[passes]\nplugins = ['plugin.so']\n[[source]]",
    );
}

/// kpipe with the mock driver, on whose clock every launch takes a millisecond.
fn on_mock_gpu(project: &Project, args: &str) -> Command {
    let library = std::env::current_exe()
        .unwrap()
        .with_file_name("libkpipe_mock_cuda.so");
    project.write("tmp/.keep", "");
    fs::copy(library, project.path("libcuda.so")).unwrap();
    let mut command = project.kpipe(args);
    command
        .env("LD_LIBRARY_PATH", project.path(""))
        .env("TMPDIR", project.path("tmp"));
    command.env(kpipe_mock_cuda::BUILT_FOLDER, project.path(""));
    command
}

fn verdicts(report: &Value) -> Vec<&str> {
    column(&report["bisection"], "steps", "verdict")
}

#[track_caller]
fn assert_says(report: &Value, words: &str) {
    assert!(
        report["diagnostics"].to_string().contains(words),
        "no `{words}` in {report:#}"
    );
}
