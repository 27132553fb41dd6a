//! A tool that hangs, an interruption, and folders that can't be written.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use kpipe_tools::Toolkit;

use crate::project::{KPIPE, Project, column, finish, report, text};

/// A ptxas that writes its process ID and then never ends.
fn with_hanging_ptxas() -> Project {
    let (project, real) = (Project::saxpy(), Toolkit::find().unwrap().ptxas);
    project.report("build", 0);
    project.write("ptxas", &format!("#!/bin/bash\n[ \"$1\" = --version ] && exec {real:?} --version\necho $$ > \"$0.pid\"\nexec sleep 600\n"));
    fs::set_permissions(project.path("ptxas"), fs::Permissions::from_mode(0o755)).unwrap();
    project
}

fn eventually(what: &str, holds: impl Fn() -> bool) {
    assert!(
        (0..1200).any(|_| holds() || {
            std::thread::sleep(Duration::from_millis(50));
            false
        }),
        "{what}"
    );
}

fn is_running(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{}/stat", pid.trim()))
        .is_ok_and(|stat| !stat.contains(") Z "))
}

#[test]
fn a_ptxas_that_hangs_is_stopped_and_the_last_build_stays() {
    let project = with_hanging_ptxas();
    let failed = report(
        project
            .kpipe("build")
            .env("KPIPE_PTXAS", "./ptxas")
            .env("KPIPE_TIME_LIMIT", "3"),
        1,
    );
    assert_eq!(
        column(&failed, "diagnostics", "code"),
        ["over-limit"; 2],
        "one for each kernel"
    );
    assert!(!is_running(&text(&project.read("ptxas.pid"))));
    project.report("launch kpipe-out", 0);
}

#[test]
fn ctrl_c_leaves_no_process_and_the_last_build() {
    let project = with_hanging_ptxas();
    // A shell's background job inherits SIGINT as ignored.
    let mut build = project
        .command("env", "--default-signal=INT")
        .args([KPIPE, "build"])
        .env("KPIPE_PTXAS", "./ptxas")
        .process_group(0)
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    eventually("ptxas starts", || project.path("ptxas.pid").exists());
    let threads = fs::read_dir(format!("/proc/{}/task", build.id()))
        .unwrap()
        .flatten();
    let children: String = threads
        .map(|thread| fs::read_to_string(thread.path().join("children")).unwrap())
        .collect();
    assert!(
        children.split_whitespace().count() >= 2,
        "a worker and ptxas: {children}"
    );
    finish(
        project
            .command("bash", "-c")
            .arg(format!("kill -INT -- -{}", build.id())),
        0,
    );
    assert!(!build.wait().unwrap().success());
    eventually("the children end", || {
        !children.split_whitespace().any(is_running)
    });
    project.report("launch kpipe-out", 0);
}

#[test]
fn a_cache_that_can_only_be_read_still_serves() {
    const NOBODY: u32 = 65534;
    let project = Project::empty();
    project.report("init", 0);
    // Another user can't reach this one's folders, so the programs and tools are put where it can.
    let tools = Toolkit::find().unwrap();
    let copy =
        |from: &Path, to: &str| finish(project.command("install", "-D").arg(from).arg(to), 0);
    copy(Path::new(KPIPE), "kpipe");
    copy(
        &Path::new(KPIPE).with_file_name("kpipe-worker"),
        "kpipe-worker",
    );
    for file in [
        "bin/ptxas",
        "nvvm/libdevice/libdevice.10.bc",
        "include/cuda_runtime.h",
        "include/crt/host_defines.h",
    ] {
        copy(&tools.root.join(file), &format!("cuda/{file}"));
    }
    let run = |args: &str| {
        let mut command = project.command(project.path("kpipe"), args);
        command
            .env("CUDA_HOME", "cuda")
            .env("KPIPE_CACHE_DIR", "cache")
            .env("KPIPE_DATA_DIR", "data")
            .env_remove("KPIPE_TOOLKIT");
        command
    };
    report(&mut run("build"), 0);
    finish(
        project
            .command("bash", "-c")
            .arg("chmod -R a+rwX . && chmod -R a-w cache"),
        0,
    );
    let cached = |args: &str| {
        let mut command = run(args);
        if fs::metadata("/proc/self").unwrap().uid() == 0 {
            command.uid(NOBODY).gid(NOBODY);
        }
        report(&mut command, 0)["kernels"][0]["cached"] == true
    };
    let results = [
        cached("run"),
        cached("run --arch sm_90"),
        cached("run --arch sm_90"),
    ];
    finish(&mut project.command("chmod", "-R u+w cache"), 0);
    assert_eq!(results, [true, false, false]);
}

#[test]
fn a_source_that_needs_too_much_memory_is_refused_by_name() {
    let project = Project::empty();
    let macros: String = (0..9)
        .map(|level| {
            format!(
                "#define M{} {}\n",
                level + 1,
                format!("M{level} ").repeat(10)
            )
        })
        .collect();
    project.write(
        "k.cl",
        &format!("#define M0 *p += 1;\n{macros}kernel void k(global int *p) {{ M9 }}"),
    );
    let refused = report(
        project
            .kpipe("compile k.cl")
            .env("KPIPE_MEMORY_LIMIT", "600"),
        1,
    );
    assert_eq!(column(&refused, "diagnostics", "code"), ["over-limit"]);
    assert!(
        column(&refused, "diagnostics", "message")[0]
            .contains("`k.cl` needed more memory than the limit of 600 MiB")
    );
}

#[test]
fn a_source_that_nests_too_deeply_is_refused_by_name() {
    let project = Project::empty();
    let nested = |depth: usize| {
        format!(
            "@g = global {}i32{} zeroinitializer",
            "{".repeat(depth),
            "}".repeat(depth)
        )
    };
    let brackets = "[".repeat(3000);
    let quoted = format!("; {brackets}\n@s = global [3000 x i8] c\"{brackets}\"");
    let kernel = "define ptx_kernel void @k() { ret void }";
    project.write(
        "within.ll",
        &format!("{quoted}\n{}\n{kernel}", nested(2048)),
    );
    project.report("compile within.ll", 0);

    project.write("k.ll", &format!("{kernel}\n{}", nested(1_000_000)));
    project.write(
        "k.cl",
        &format!(
            "kernel void k(global int *p) {{ *p = {}*p; }}",
            "~".repeat(1_000_000)
        ),
    );
    for (file, cause) in [
        (
            "k.ll",
            "`k.ll` nests brackets deeper than the limit of 2048",
        ),
        ("k.cl", "`k.cl` needed more stack than a worker has"),
    ] {
        let refused = report(
            project
                .kpipe("compile")
                .arg(file)
                .env("KPIPE_TIME_LIMIT", "60"),
            1,
        );
        assert_eq!(column(&refused, "diagnostics", "code"), ["over-limit"]);
        assert!(
            column(&refused, "diagnostics", "message")[0].contains(cause),
            "{refused}"
        );
    }
}
