//! The OpenCL platform, as the C programs of `testdata/opencl-hosts` see it through the system's loader.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use kpipe_mock_cuda as mock;

use crate::project::{KPIPE, Project, column, finish, text};

const LIBRARY: &str = env!("CARGO_BIN_EXE_kpipe-libopencl");

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

/// A project with that program in it, as `./host`.
fn with_host(name: &str) -> Project {
    let project = Project::empty();
    let source = repository(&format!("testdata/opencl-hosts/{name}.c"));
    let mut compiler = project.command("cc", "-o host -pthread");
    finish(compiler.arg(source).args(["-lOpenCL", "-lm"]), 0);
    project
}

/// Gives the standard output and the standard error.
#[track_caller]
fn output(command: &mut Command, status: i32) -> (String, String) {
    let output = finish(command, status);
    (text(&output.stdout), text(&output.stderr))
}

#[track_caller]
fn passes(name: &str) -> String {
    let (stdout, stderr) = output(&mut with_host(name).command(KPIPE, "exec ./host"), 0);
    assert_eq!(stderr, "");
    stdout
}

/// A command for which the mock is NVIDIA's driver.
fn beside_mock(project: &Project, program: impl AsRef<Path>, args: &str) -> Command {
    let built = std::env::current_exe()
        .unwrap()
        .with_file_name("libkpipe_mock_cuda.so");
    if !project.path("libcuda.so.1").exists() {
        symlink(built, project.path("libcuda.so.1")).unwrap();
    }
    let mut command = project.command(program, args);
    command.env("LD_LIBRARY_PATH", project.path(""));
    command.env(mock::BUILT_FOLDER, project.path(""));
    command
}

/// The host with no `kpipe exec`, and with the library registered as the manual says.
fn registered(project: &Project, args: &str) -> Command {
    project.write("vendors/kpipe.icd", LIBRARY);
    let mut command = beside_mock(project, project.path("host"), args);
    command.env("OCL_ICD_VENDORS", project.path("vendors"));
    command
}

#[test]
fn memory_objects_hold_what_commands_put_there() {
    passes("memory");
}

#[test]
fn commands_wait_for_their_events_and_no_others() {
    passes("events");
}

#[test]
fn programs_are_built_linked_and_stored() {
    passes("programs");
}

#[test]
fn kernels_take_every_kind_of_range_and_argument() {
    assert_eq!(passes("launches"), "kpipe simulator (sm_90)\ntotal 122\n");
}

#[test]
fn a_fault_fails_its_event_and_the_command() {
    let project = with_host("faults");
    let (stdout, _) = output(
        &mut project.command(KPIPE, "exec --report r.json ./host overrun"),
        1,
    );
    assert!(stdout.starts_with("told: <program>:2:"), "{stdout}");
    assert!(stdout.ends_with("waited -14, status -5\n"), "{stdout}");
    let report = serde_json::from_slice(&project.read("r.json")).unwrap();
    assert_eq!(column(&report, "launches", "status"), ["failed"]);
    assert_eq!(column(&report, "diagnostics", "code"), ["out-of-bounds"]);
    let message = column(&report, "diagnostics", "message")[0];
    assert!(
        message.contains("block (1, 0, 0), thread (31, 0, 0)"),
        "{message}"
    );
    assert!(message.contains("buffer `numbers`"), "{message}");
}

#[test]
fn padding_lets_a_small_overrun_pass() {
    let project = with_host("faults");
    let mut command = project.command(KPIPE, "exec ./host overrun");
    for (bytes, status) in [("4", 0), ("3", 1), ("four", 1)] {
        finish(command.env("KPIPE_OPENCL_PADDING", bytes), status);
    }
}

#[test]
fn a_race_is_found_only_when_asked_for() {
    let project = with_host("faults");
    let (stdout, _) = output(&mut project.command(KPIPE, "exec ./host race"), 0);
    assert_eq!(stdout, "waited 0, status 0\n");
    let (stdout, stderr) = output(
        &mut project.command(KPIPE, "exec --check races ./host race"),
        1,
    );
    assert!(stdout.ends_with("waited -14, status -5\n"), "{stdout}");
    assert!(
        stderr.contains("error[race]") && stderr.contains("<program>:5"),
        "{stderr}"
    );
}

#[test]
fn a_second_run_adds_nothing_to_the_cache_and_an_unused_kernel_is_not_built() {
    let project = with_host("faults");
    let entries_after = |args: &str| {
        let mut command = project.command(KPIPE, args);
        finish(command.env("KPIPE_CACHE_DIR", project.path("own")), 0);
        let pattern = format!("{}/**/*", project.path("own").display());
        let paths = glob::glob(&pattern).unwrap().flatten();
        paths
            .filter_map(|path| fs::read(path).ok())
            .collect::<Vec<_>>()
    };
    let first = entries_after("exec ./host race");
    let has = |words: &str| first.iter().any(|entry| text(entry).contains(words));
    assert!(has(".entry race") && !has(".entry overrun"));
    assert_eq!(entries_after("exec ./host race").len(), first.len());
}

#[test]
fn the_systems_loader_gets_the_gpu_where_there_is_one() {
    let project = with_host("launches");
    let (stdout, _) = output(
        registered(&project, "").env(mock::LOG, project.path("calls")),
        0,
    );
    assert!(
        stdout.contains(mock::DEVICE_NAME) && stdout.contains("total 122"),
        "{stdout}"
    );
    assert!(text(&project.read("calls")).contains("cuLaunchKernel"));
    for (name, value) in [(mock::CAPABILITY, "0"), ("KPIPE_OPENCL_DEVICE", "sim")] {
        let (stdout, _) = output(registered(&project, "").env(name, value), 0);
        assert!(stdout.starts_with("kpipe simulator"), "{stdout}");
    }
    output(&mut registered(&with_host("memory"), ""), 0);
}

#[test]
fn a_fault_on_the_gpu_is_told_on_the_standard_error() {
    let (stdout, stderr) = output(&mut registered(&with_host("faults"), "overrun"), 0);
    assert!(stdout.ends_with("waited -14, status -5\n"), "{stdout}");
    assert!(stderr.contains("CUDA_ERROR_ILLEGAL_ADDRESS"), "{stderr}");
}

#[test]
fn the_gpu_check_runs_the_platform_with_no_compiler() {
    let project = Project::empty();
    project.write("k.cl", "kernel void k(global int *out) { *out = 1; }");
    let launch = "[[launch]]\nkernel = 'k'\nglobal = 1\nargs = ['out']";
    project.write(
        "pipeline.toml",
        &format!(
            "source = [{{ path = 'k.cl' }}]\nbuffer.out = {{ type = 'i32', len = 1 }}\n{launch}"
        ),
    );
    project.report("build --arch sm_80 --out bundle/built/k", 0);
    let mut pack = project.command(repository("scripts/gpu-check-opencl.sh"), "");
    finish(pack.args([KPIPE, "bundle/opencl"]), 0);
    symlink(KPIPE, project.path("bundle/kpipe")).unwrap();
    let script = project.path("bundle/gpu-check.sh");
    fs::copy(repository("scripts/gpu-check.sh"), &script).unwrap();
    let check = || {
        let mut command = beside_mock(&project, "bash", "bundle/gpu-check.sh");
        command.env("KPIPE_WORKER", "absent");
        command
    };
    let (stdout, _) = output(&mut check(), 0);
    assert!(stdout.contains("2 agree, 0 differ, 0 fail"), "{stdout}");
    let (stdout, _) = output(check().env(mock::FAIL, "cuModuleGetGlobal"), 1);
    assert!(stdout.contains("fail: opencl"), "{stdout}");
}

#[test]
fn a_pipelines_local_size_need_not_divide_its_global_size_from_2_0_on() {
    let project = Project::empty();
    project.write(
        "k.cl",
        "kernel __attribute__((reqd_work_group_size(4, 1, 1))) void k(global int *out) {\n\
         out[get_global_id(0)] = 10 * get_group_id(0) + get_local_size(0); }",
    );
    let write = |flags: &str| {
        let launch = "kernel = 'k'\nglobal = 6\nlocal = 4\nargs = ['out']\nexpect.out = [4, 4, 4, 4, 12, 12]";
        let source = format!("source = [{{ path = 'k.cl', flags = [{flags}] }}]");
        let buffer = "buffer.out = { type = 'i32', len = 6 }";
        project.write(
            "pipeline.toml",
            &format!("{source}\n{buffer}\n[[launch]]\n{launch}"),
        );
    };
    write("'-cl-std=CL2.0'");
    project.report("run", 0);
    for flags in ["", "'-cl-std=CL2.0', '-cl-uniform-work-group-size'"] {
        write(flags);
        assert_eq!(
            column(&project.report("run", 2), "diagnostics", "code"),
            ["launch-shape"]
        );
    }
}
