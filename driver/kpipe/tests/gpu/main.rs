//! The CUDA driver path and the GPU check, against the mock driver. No GPU takes part.

#[allow(dead_code, reason = "shared with the other tests")]
#[path = "../commands/project.rs"]
mod project;

mod check;
mod launches;

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use kpipe_mock_cuda as mock;
use project::{KPIPE, Project, column, finish, report, text};
use serde_json::Value;

const KERNELS: &str = r#"
__global__ void halve(float *x) { x[threadIdx.x] /= 2; }
__global__ void greet(char letter, double number) { printf("%c %.1f %d\n", letter, number, threadIdx.x); }
__global__ void far_end(float *x, int last) {
  __shared__ volatile float fixed[256];
  extern __shared__ volatile float dynamic[];
  fixed[last % 256] = x[0];
  dynamic[last] = x[1];
  x[0] = fixed[last % 256] + dynamic[last];
}
__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__global__ void recurse(float *x) { x[0] = fibonacci(x[1]); }
"#;

const HALVE: &str = "kernel = 'halve'\ngrid = 1\nblock = 2\nargs = ['x']";
const GREET: &str = "kernel = 'greet'\ngrid = 1\nblock = 2\nargs = [65, 2.5]";
const OVERRUN: &str = "kernel = 'halve'\ngrid = 1\nblock = 3\nargs = ['x']";

/// A project in whose folder the mock is installed as libcuda. Each text holds one launch's keys.
fn project(launches: &[&str]) -> Project {
    let project = Project::empty();
    let launches: String = launches
        .iter()
        .map(|keys| format!("[[launch]]\n{keys}\n"))
        .collect();
    let head = "source = [{ path = 'k.cu' }]\nbuffer.x = { type = 'f32', data = [2, 10] }";
    project.write("k.cu", KERNELS);
    project.write("pipeline.toml", &format!("{head}\n{launches}"));

    symlink(built_mock(), project.path("libcuda.so.1")).unwrap();
    project
}

fn built_mock() -> PathBuf {
    let library = std::env::current_exe()
        .unwrap()
        .with_file_name("libkpipe_mock_cuda.so");
    assert!(
        library.is_file(),
        "cargo did not build {}",
        library.display()
    );
    library
}

/// Gives the project a driver that exports only what this version has, and returns its setting.
fn older_driver<'v>(project: &Project, version: &'v str) -> [(&'static str, &'v str); 1] {
    let path = project.path("libcuda.so.1");
    fs::remove_file(&path).unwrap();
    mock::install(&built_mock(), &path, version.parse().unwrap()).unwrap();
    [(mock::VERSION, version)]
}

/// Runs a program with the mock, set up as given.
fn mocked(
    project: &Project,
    program: impl AsRef<Path>,
    args: &str,
    settings: &[(&str, &str)],
) -> Command {
    let mut command = project.command(program, args);
    command
        .env("LD_LIBRARY_PATH", project.path(""))
        .env(mock::BUILT_FOLDER, project.path(""));
    command
        .env(mock::LOG, project.path("calls"))
        .envs(settings.iter().copied());
    command
}

#[track_caller]
fn kpipe(project: &Project, args: &str, settings: &[(&str, &str)], status: i32) -> Value {
    report(&mut mocked(project, KPIPE, args, settings), status)
}

fn calls(project: &Project) -> String {
    text(&project.read("calls"))
}

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

#[track_caller]
fn assert_mentions(whole: &impl ToString, words: &str) {
    let whole = whole.to_string();
    assert!(whole.contains(words), "`{words}` is not in:\n{whole}");
}

#[test]
fn the_attached_device_is_the_default_and_sets_the_architecture() {
    let project = project(&[HALVE, &format!("{HALVE}\nexpect.x = [0.5, 2.5]")]);
    let report = kpipe(&project, "run", &[(mock::CAPABILITY, "89")], 0);
    assert_eq!(column(&report, "launches", "device"), ["cuda", "cuda"]);
    assert_eq!(
        column(&report, "launches", "status"),
        ["unchecked", "passed"]
    );
    assert_eq!(
        column(&report, "launches", "loaded"),
        ["sm_89 cubin", "sm_89 cubin"]
    );
    assert_mentions(&report["device"], mock::DEVICE_NAME);
    assert_eq!(calls(&project).matches("cuModuleLoadDataEx").count(), 1);
    assert!(calls(&project).ends_with("cuDevicePrimaryCtxRelease\n"));
}

#[test]
fn without_a_usable_device_the_simulator_runs_unless_cuda_was_asked_for() {
    let project = project(&[HALVE]);
    for (capability, why) in [("0", "finds no device"), ("61", "sm_61")] {
        let settings = [(mock::CAPABILITY, capability)];
        assert_eq!(
            column(&kpipe(&project, "run", &settings, 0), "launches", "device"),
            ["sim"]
        );
        assert_mentions(&kpipe(&project, "run --device cuda", &settings, 3), why);
    }
}

#[test]
fn a_device_loads_a_cubin_of_its_major_version_else_the_newest_ptx_that_it_can_run() {
    let project = project(&[HALVE]);
    project.report("build --kernel halve --arch sm_80,sm_90a,sm_86", 0);
    let loaded = |settings: &[_]| {
        kpipe(&project, "launch kpipe-out", settings, 0)["launches"][0]["loaded"].clone()
    };
    assert_eq!(loaded(&[(mock::CAPABILITY, "80")]), "sm_80 cubin");
    assert_eq!(loaded(&[(mock::CAPABILITY, "89")]), "sm_86 cubin");
    assert_eq!(loaded(&[(mock::CAPABILITY, "90")]), "sm_90a cubin");
    assert_eq!(loaded(&[(mock::CAPABILITY, "130")]), "sm_86 ptx");

    let report = kpipe(&project, "launch kpipe-out", &[(mock::CAPABILITY, "75")], 3);
    assert_eq!(column(&report, "launches", "status"), ["skipped"]);
    assert_mentions(&report, "--arch sm_75");
}

#[test]
fn an_older_driver_gets_the_ptx_and_a_failed_load_shows_its_log() {
    let project = project(&["kernel = 'k'\ngrid = 1\nblock = 1"]);
    project.edit("pipeline.toml", "k.cu", "k.ptx");
    project.write(
        "k.ptx",
        ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k() { ret; }\n",
    );
    let report = kpipe(&project, "run", &[(mock::VERSION, "12020")], 0);
    assert_eq!(column(&report, "launches", "loaded"), ["sm_80 ptx"]);

    let report = kpipe(&project, "run", &[(mock::VERSION, "11080")], 1);
    assert_eq!(column(&report, "diagnostics", "code"), ["load-failed"]);
    assert_mentions(&report, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION");
    assert_mentions(&report, "driver log: unsupported .version 8.0");
}

#[test]
fn an_older_driver_gets_ptx_of_a_version_that_it_reads_and_can_time_it() {
    let project = project(&[&format!("{HALVE}\nexpect.x = [1, 5]")]);
    project.report("build --kernel halve", 0);
    for version in ["11080", "12020", "12060", "12080"] {
        let report = kpipe(
            &project,
            "launch kpipe-out",
            &older_driver(&project, version),
            0,
        );
        assert_eq!(column(&report, "launches", "loaded"), ["sm_80 ptx"]);
    }
    let report = kpipe(
        &project,
        "bench --runs 1 --kernel halve",
        &older_driver(&project, "12060"),
        0,
    );
    assert_eq!(report["bench"]["launches"][0]["ms"]["median"], 1.0);
}

#[test]
fn the_drivers_own_compile_keeps_the_cap_on_registers() {
    let later_gpu = [(mock::CAPABILITY, "90")];
    let project = project(&["kernel = 'k'\ngrid = 1\nblock = 1"]);
    project.edit("pipeline.toml", "k.cu", "k.ptx");
    project.write(
        "k.ptx",
        ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k() { ret; }\n",
    );
    kpipe(&project, "run --arch sm_80", &later_gpu, 0);
    assert_mentions(&calls(&project), "cuModuleLoadDataEx\n");
    project.edit(
        "pipeline.toml",
        "'k.ptx'",
        "'k.ptx', flags = ['--maxrregcount=40']",
    );
    kpipe(&project, "run --arch sm_80", &later_gpu, 0);
    assert_mentions(&calls(&project), "cuModuleLoadDataEx max-registers 40\n");
}

#[test]
fn a_stub_does_not_hide_the_driver() {
    let project = project(&[HALVE]);
    project.write("stub.c", "int cuInit(unsigned flags) { return 34; }");
    finish(
        &mut project.command("cc", "-shared -o libcuda.so stub.c"),
        0,
    );
    let report = kpipe(&project, "run --kernel halve", &[], 0);
    assert_eq!(column(&report, "launches", "device"), ["cuda"]);
}

#[test]
fn doctor_names_a_driver_that_is_too_old_for_the_cubins() {
    let project = project(&[]);
    assert_mentions(&kpipe(&project, "doctor", &[], 0), mock::DEVICE_NAME);
    let report = kpipe(&project, "doctor", &[(mock::VERSION, "12020")], 3);
    assert_eq!(column(&report, "diagnostics", "code"), ["old-driver"]);
    assert_mentions(&report, "supports CUDA 12.2");
    assert_mentions(&report, "install a driver for CUDA 13");
}

#[test]
fn printed_text_goes_to_its_launch_and_leaves_the_json_clean() {
    let report = kpipe(&project(&[GREET, HALVE]), "run", &[], 0);
    assert_eq!(
        column(&report, "launches", "stdout"),
        ["A 2.5 0\nA 2.5 1\n", ""]
    );
}

#[test]
fn static_shared_memory_counts_towards_the_48_kib_that_need_no_asking() {
    for kib in [48, 100] {
        let (bytes, last) = (kib * 1024, kib * 256 - 1);
        let shape = format!("grid = 1\nblock = 1\nshared = {bytes}");
        let project = project(&[&format!(
            "kernel = 'far_end'\n{shape}\nargs = ['x', {last}]\nexpect.x = [12, 10]"
        )]);
        kpipe(&project, "run", &[], 0);
        assert_mentions(&calls(&project), "cuFuncSetAttribute");
    }
}

#[test]
fn only_recursion_raises_the_stack_and_as_far_as_memory_allows() {
    let recursive =
        project(&["kernel = 'recurse'\ngrid = 1\nblock = 1\nargs = ['x']\nexpect.x = [55, 10]"]);
    kpipe(&recursive, "run", &[], 0);
    assert_mentions(
        &calls(&recursive),
        "cuCtxSetLimit 0 32768\ncuCtxSetLimit 0 16384\n",
    );

    let flat = project(&[HALVE]);
    kpipe(&flat, "run", &[], 0);
    assert!(!calls(&flat).contains("cuCtxSetLimit 0"));
}

#[test]
fn a_fault_fails_its_launch_and_skips_the_rest() {
    let report = kpipe(&project(&[OVERRUN, HALVE]), "run", &[], 1);
    assert_eq!(column(&report, "launches", "status"), ["failed", "skipped"]);
    assert_mentions(&report, "CUDA_ERROR_ILLEGAL_ADDRESS");
}

#[test]
fn parameters_that_differ_from_the_code_never_reach_the_driver() {
    let project = project(&[GREET]);
    project.report("build --kernel greet", 0);
    project.edit("kpipe-out/manifest.json", "\"size\": 1,", "\"size\": 2,");
    let report = kpipe(&project, "launch kpipe-out", &[], 1);
    assert_eq!(column(&report, "diagnostics", "code"), ["parameter-size"]);
    assert!(!calls(&project).contains("cuLaunchKernel"));
}

#[test]
fn the_failure_of_any_call_is_reported() {
    let project = project(&[&format!("{HALVE}\nshared = 65536\nexpect.x = [1, 5]")]);
    kpipe(&project, "run --kernel halve", &[], 0);
    let log = calls(&project);
    let mut names: BTreeSet<_> = log
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect();
    assert!(names.remove("cuDevicePrimaryCtxRelease") && names.contains("cuMemcpyDtoH"));
    for name in names {
        let output = mocked(
            &project,
            KPIPE,
            "launch kpipe-out --device cuda",
            &[(mock::FAIL, name)],
        )
        .output()
        .unwrap();
        assert!(
            matches!(output.status.code(), Some(1 | 3)),
            "{name}: {}",
            output.status
        );
        assert_mentions(
            &text(&output.stderr),
            &format!("{name} gave CUDA_ERROR_UNKNOWN"),
        );
    }
}

#[test]
fn bench_times_each_launch_between_two_events_after_warming_up() {
    let project = project(&[HALVE]);
    let bench = &kpipe(&project, "bench --runs 2 --kernel halve", &[], 0)["bench"];
    // The mock's clock moves by a millisecond with each launch.
    assert_eq!(
        (
            &bench["launches"][0]["name"],
            &bench["launches"][0]["ms"]["median"]
        ),
        (&"halve".into(), &1.0.into())
    );
    let count = |call: &str| {
        calls(&project)
            .lines()
            .filter(|line| line.starts_with(call))
            .count()
    };
    assert_eq!(
        [count("cuLaunchKernel"), count("cuEventRecord")],
        [3 + 2, 2 * (3 + 2)]
    );
}
