//! What goes wrong around a build is named for what it is, and leaves nothing behind.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::compiler::ENDLESS;
use crate::project::{KPIPE, Project, column, finish, report};

const KERNEL: &str = "kernel void k(global int *o) { *o = 1; }";
const PTX: &str = ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry k() { ret; }\n";

fn eventually<T>(found: impl Fn() -> Option<T>) -> T {
    let attempt = |_| {
        std::thread::sleep(Duration::from_millis(20));
        found()
    };
    (0..3000).find_map(attempt).expect("it happens in a minute")
}

/// The ID of its child that runs this program.
fn child_of(parent: &Child, program: &str) -> Option<String> {
    let threads = fs::read_dir(format!("/proc/{}/task", parent.id())).ok()?;
    let lists = threads.filter_map(|it| fs::read_to_string(it.ok()?.path().join("children")).ok());
    let runs_it = |id: &&str| {
        fs::read_to_string(format!("/proc/{id}/comm")).is_ok_and(|name| name.trim() == program)
    };
    let children: String = lists.collect();
    children.split_whitespace().find(runs_it).map(str::to_owned)
}

fn has_ended(id: &str) -> Option<()> {
    let state = fs::read_to_string(format!("/proc/{id}/stat"));
    state.map_or(Some(()), |state| state.contains(") Z ").then_some(()))
}

/// A build that doesn't end by itself, and the ID of the worker or ptxas that it waits for.
fn stuck(project: &Project, file: &str) -> (Child, String) {
    project.write("k.cl", ENDLESS);
    project.write("k.ptx", PTX);
    let script = "#!/bin/sh\n[ \"$1\" = --version ] && exec echo ', V13.0.88'\nexec sleep 600\n";
    project.write("ptxas", script);
    fs::set_permissions(project.path("ptxas"), fs::Permissions::from_mode(0o755)).unwrap();
    fs::create_dir(project.path("temporary")).unwrap();
    let mut command = project.kpipe(&format!("compile --json {file}"));
    command.env("KPIPE_PTXAS", "./ptxas");
    command.env("TMPDIR", project.path("temporary"));
    let build = command.stdout(Stdio::piped()).spawn().unwrap();
    let program = if file == "k.cl" {
        "kpipe-worker"
    } else {
        "sleep"
    };
    let child = eventually(|| child_of(&build, program));
    (build, child)
}

#[test]
fn a_worker_or_ptxas_that_is_killed_from_outside_is_no_crash() {
    for file in ["k.cl", "k.ptx"] {
        let project = Project::empty();
        let (build, child) = stuck(&project, file);
        let mut kill = project.command("sh", "-c");
        finish(kill.arg(format!("kill -KILL {child}")), 0);
        let report = serde_json::from_slice(&build.wait_with_output().unwrap().stdout).unwrap();
        assert_eq!(column(&report, "diagnostics", "code"), ["killed"]);
    }
}

#[test]
fn a_killed_kpipe_leaves_no_process_and_no_temporary_file() {
    for file in ["k.cl", "k.ptx"] {
        let project = Project::empty();
        let (mut build, child) = stuck(&project, file);
        build.kill().unwrap();
        build.wait().unwrap();
        eventually(|| has_ended(&child));
        assert_eq!(project.path("temporary").read_dir().unwrap().count(), 0);
    }
}

#[test]
fn a_build_needs_no_temporary_folder() {
    let project = Project::empty();
    project.write("k.cl", KERNEL);
    project.write("k.ptx", PTX);
    let mut command = project.kpipe("compile k.cl k.ptx");
    report(command.env("TMPDIR", project.path("nowhere")), 0);
}

#[test]
fn any_limit_on_memory_is_named() {
    let project = Project::empty();
    project.write("k.cl", KERNEL);
    let mut own = project.kpipe("compile k.cl");
    let mut shells = project.command("sh", "-c");
    let script = "ulimit -d 200000; exec \"$0\" compile k.cl -j 1 \"$@\"";
    for (command, limit) in [
        (own.env("KPIPE_MEMORY_LIMIT", "1"), "1 MiB"),
        (shells.args([script, KPIPE]), "ulimit -d 200000"),
    ] {
        let report = report(command, 1);
        assert_eq!(column(&report, "diagnostics", "code"), ["over-limit"]);
        assert!(column(&report, "diagnostics", "message")[0].contains(limit));
    }
}

#[test]
fn a_folder_need_not_have_a_name_in_utf_8() {
    let project = Project::empty();
    let folder = project.path(OsStr::from_bytes(b"caf\xe9"));
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("v.h"), "#define V 1").unwrap();
    let source = "#include <v.h>\n__global__ void k(int *o) { *o = V; }";
    fs::write(folder.join("k.cu"), source).unwrap();
    for is_cached in [false, true] {
        let mut command = project.kpipe("compile -g k.cu");
        let report = report(command.current_dir(&folder).env("CPATH", &folder), 0);
        assert_eq!(report["kernels"][0]["cached"], is_cached);
    }
}

#[test]
fn a_name_stays_text_in_line_tables() {
    let project = Project::empty();
    for name in ["a\"b.cl", "a\\b\\\".cl", "a\nb.cl", "größe.cl"] {
        project.write(name, KERNEL);
        report(project.kpipe("compile -g").arg(name), 0);
        project.write(name, "\nkernel void k() { asm volatile(\"nonsense;\"); }");
        let error = &report(project.kpipe("compile").arg(name), 1)["diagnostics"][0];
        assert_eq!((&error["file"], &error["line"]), (&name.into(), &2.into()));
    }
}
