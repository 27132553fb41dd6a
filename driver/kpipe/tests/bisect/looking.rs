//! LLVM's and ptxas's own options, and standard input.

use std::fs::File;

use crate::project::{Project, column, finish, text};
use crate::{assert_says, kernel};

fn project() -> Project {
    let project = Project::empty();
    project.write("k.cl", &kernel("k", "x[0] = x[1] * 2;"));
    project
}

#[test]
fn llvms_options_are_heard_each_time_and_a_wrong_one_is_refused() {
    let project = project();
    for _ in 0..2 {
        let output = finish(
            &mut project.kpipe("compile k.cl -mllvm -print-after-all"),
            0,
        );
        assert!(text(&output.stderr).contains("IR Dump After InstCombinePass"));
    }
    assert_says(
        &project.report("compile k.cl -mllvm -no-such-option", 2),
        "no-such-option",
    );
}

#[test]
fn ptxas_gets_its_flags_whatever_is_cached() {
    let project = project();
    let cubin = |flags: &str| {
        let report = project.report(&format!("compile k.cl {flags}"), 0);
        project.read(column(&report, "kernels", "cubin")[0])
    };
    assert!(cubin("").len() < cubin("-Xptxas -O0").len());
    assert_says(
        &project.report("compile k.cl -Xptxas -o,elsewhere", 2),
        "would give ptxas `-o`",
    );
}

#[test]
fn a_source_comes_from_standard_input_and_passes_may_print() {
    let project = project();
    let piped = |args: &str, file: &str| {
        let mut command = project.kpipe(args);
        finish(command.stdin(File::open(project.path(file)).unwrap()), 0)
    };
    project.write(
        "k.ll",
        &text(&piped("opt - -x cl --passes legalize", "k.cl").stdout),
    );
    let output = piped("opt - --passes function(print<domtree>)", "k.ll");
    assert!(text(&output.stderr).contains("DominatorTree for function: k"));
    assert!(text(&piped("compile -", "k.ll").stdout).contains("<stdin>"));
}
