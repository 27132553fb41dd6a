//! The cases of `testdata/exec/api`, built by nvcc and by `kpipe nvcc`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::project::{column, finish, text};
use crate::{exec, kpipe_nvcc, nvcc, scratch, source};

static BY_NVCC: LazyLock<PathBuf> = LazyLock::new(|| build(nvcc("shared"), "by-nvcc"));
static BY_KPIPE: LazyLock<PathBuf> = LazyLock::new(|| build(kpipe_nvcc(), "by-kpipe"));

fn build(mut compiler: Command, name: &str) -> PathBuf {
    compiler
        .args(["-arch=sm_90", "-lineinfo", "-o"])
        .arg(scratch(name));
    finish(compiler.arg(source("api/main.cu")), 0);
    scratch(name)
}

fn all_cases_pass(program: &Path) {
    let listed = text(&finish(&mut exec("", program), 0).stdout);
    let cases: Vec<_> = listed
        .lines()
        .filter(|it| !it.starts_with("fault_"))
        .collect();
    assert!(cases.len() > 20, "{listed}");
    for case in cases {
        finish(exec("--check races", program).arg(case), 0);
    }
}

#[test]
fn what_nvcc_builds_passes() {
    all_cases_pass(&BY_NVCC);
}

#[test]
fn what_kpipe_builds_passes() {
    all_cases_pass(&BY_KPIPE);
}

#[track_caller]
fn report(flags: &str, program: &Path, case: &str, status: i32) -> Value {
    let output = finish(exec(&format!("--json {flags}"), program).arg(case), status);
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn a_fault_names_its_kernel_thread_line_and_allocation() {
    let written = std::fs::read_to_string(source("api/faults.cuh")).unwrap();
    let line = written
        .lines()
        .position(|it| it.ends_with("// the store"))
        .unwrap()
        + 1;
    for program in [&BY_NVCC, &BY_KPIPE] {
        let report = report("", program, "fault_overrun_is_sticky_until_a_reset", 1);
        assert_eq!(column(&report, "diagnostics", "code"), ["out-of-bounds"]);
        assert_eq!(
            column(&report, "launches", "status"),
            ["failed", "unchecked"]
        );
        let fault = &report["diagnostics"][0];
        assert_eq!(
            json!([fault["kernel"], fault["thread"], fault["line"]]),
            json!(["store", [2, 0, 0], line])
        );
        let message = fault["message"].as_str().unwrap();
        assert!(
            message.ends_with("offset 16 of device allocation 1, which has 16 bytes"),
            "{message}"
        );
    }
}

#[test]
fn a_program_that_ignores_its_bug_still_fails() {
    let cases = [
        (
            "",
            "fault_use_after_free",
            "out-of-bounds",
            "the freed device allocation 1",
        ),
        (
            "",
            "fault_copy_after_free",
            "out-of-bounds",
            "the freed device allocation 1",
        ),
        ("", "fault_double_free", "bad-free", "already freed"),
        (
            "",
            "fault_host_pointer",
            "wrong-space",
            "through the host pointer",
        ),
        ("", "fault_in_a_child", "out-of-bounds", "null pointer"),
        ("--check leaks", "fault_leak", "leak", "of 123 bytes"),
    ];
    for (flags, case, code, words) in cases {
        let report = report(flags, &BY_NVCC, case, 1);
        assert_eq!(column(&report, "diagnostics", "code"), [code], "{case}");
        assert!(
            column(&report, "diagnostics", "message")[0].contains(words),
            "{report:#}"
        );
    }
    report("", &BY_NVCC, "fault_leak", 0);
}

#[test]
fn a_race_is_shown_once_and_reported_for_each_launch() {
    let case = "fault_race_in_a_loop";
    report("", &BY_NVCC, case, 0);
    let all = report("--check races", &BY_NVCC, case, 1);
    assert_eq!(column(&all, "diagnostics", "code"), ["race"; 3]);
    let shown = text(&finish(exec("--check races", &*BY_NVCC).arg(case), 1).stderr);
    assert_eq!(shown.matches("error[race]").count(), 1, "{shown}");
}

#[test]
fn an_unsupported_call_names_itself_once() {
    let report = report("", &BY_NVCC, "an_unsupported_call_says_so", 0);
    assert_eq!(
        column(&report, "diagnostics", "message"),
        ["the program uses `cudaIpcGetMemHandle`, which `kpipe exec` does not support"]
    );
}

#[test]
fn a_kernel_prints_when_the_host_waits() {
    let output = finish(
        exec("", &*BY_NVCC).arg("a_kernel_prints_when_the_host_waits"),
        0,
    );
    assert_eq!(text(&output.stdout), "host 1\nkernel 2\nhost 3\n");
}

#[test]
fn code_for_a_later_gpu_says_which_flag_runs_it() {
    let report = report("--arch sm_80", &BY_NVCC, "fault_host_pointer", 1);
    assert_eq!(
        column(&report, "diagnostics", "help"),
        ["pass `--arch sm_90` to `kpipe exec`"]
    );
}
