use std::path::Path;

use crate::project::{Project, column};

fn example() -> Project {
    let project = Project::empty();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata/examples/variables");
    for file in ["pipeline.toml", "filter.cu"] {
        std::fs::copy(folder.join(file), project.path(file)).unwrap();
    }
    project
}

#[test]
fn a_built_folder_sets_reads_and_saves_variables() {
    let project = example();
    project.edit(
        "pipeline.toml",
        "expect.calls = [108]",
        "save.calls = \"calls.bin\"",
    );
    project.report("build", 0);
    assert_eq!(
        column(&project.report("launch kpipe-out", 0), "launches", "status"),
        ["passed"; 2]
    );
    assert_eq!(project.read("calls.bin"), 108_u32.to_le_bytes());
}

#[test]
fn a_wrong_value_of_a_variable_is_a_wrong_result() {
    let project = example();
    project.edit("pipeline.toml", "[108]", "[107]");
    assert!(
        column(&project.report("run", 1), "diagnostics", "message")[0].contains("variable `calls`")
    );
}

#[test]
fn names_types_and_sizes_are_checked_before_any_launch() {
    let mistakes = [
        ("data = [1, 2, 1]", "data = [1, 2]", "variable-type"),
        ("type = \"u32\"", "type = \"f32\"", "variable-type"),
        (
            "[variable.weights]",
            "[variable.wieghts]",
            "unknown-variable",
        ),
        (
            "set.scale = [0.5, 0]",
            "set.scale = [0.5, 0.5]",
            "variable-type",
        ),
        ("set.scale = [0.5, 0]", "set.scale = \"x\"", "variable-type"),
        ("set.scale = [0.5, 0]", "set.scael = 1", "unknown-variable"),
        (
            "args = [\"x\", \"y\"]",
            "args = [\"calls\", \"y\"]",
            "argument-type",
        ),
    ];
    for (right, wrong, code) in mistakes {
        let project = example();
        project.edit("pipeline.toml", right, wrong);
        let report = project.report("run", 2);
        assert_eq!(column(&report, "diagnostics", "code")[0], code, "{wrong}");
        assert!(column(&report, "launches", "status").is_empty());
    }
}

#[test]
fn a_variable_may_be_set_for_a_later_kernel_from_a_buffer_or_to_its_address() {
    let source = "
        namespace held { __constant__ int copy; __device__ int *address; }
        __global__ void first(int *out) { *out = 5; }
        __global__ void idle(int *out) {}
        __global__ void last(int *out) { *out = 7; *out = held::copy * 10 + *held::address; }";
    let project = crate::project(source, &[("first", 5), ("idle", 5), ("last", 57)]);
    project.edit(
        "pipeline.toml",
        "\"idle\"",
        "\"idle\"\nset = { \"held::copy\" = \"out\", \"held::address\" = \"out\" }",
    );
    project.report("run", 0);
}

#[test]
fn a_half_argument_is_rounded_once() {
    let source = "#include <cuda_fp16.h>\n__global__ void k(int *out, half h) { *out = __half_as_ushort(h); }";
    let project = crate::project(source, &[("k", 0x3c01)]);
    let just_over_a_tie = 1.0 + 2f64.powi(-11) + 2f64.powi(-40);
    project.edit(
        "pipeline.toml",
        "[\"out\"]",
        &format!("[\"out\", {just_over_a_tie}]"),
    );
    project.report("run", 0);
}
