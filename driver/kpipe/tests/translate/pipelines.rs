//! The pipeline file that is written, and the verdicts.

use std::fs;

use crate::project::{Project, column, text};
use crate::{statuses, testdata};

#[test]
fn arguments_and_variables_are_rewritten() {
    let project = Project::empty();
    project.write(
        "k.cu",
        &fs::read_to_string(testdata("translate/shown/interface.cu")).unwrap(),
    );
    let launch = "[[launch]]\nkernel = \"smooth<2>\"\ngrid = 1\nblock = 4\nshared = 16\n";
    // The second launch weighs [4, 3, 2] and [3, 2, 1] by [0, 0, 1], and adds 3 for the unflipped row, and 0.5.
    let pipeline = format!(
        "[[source]]\npath = \"k.cu\"\n[buffer.x]\ntype = \"f32\"\ndata = [1, 2, 3, 4]\n\
         [buffer.y]\ntype = \"f32\"\nlen = 2\n[variable.weights]\ntype = \"f32\"\ndata = [1, 10, 100]\n\
         [variable.calls]\ntype = \"u32\"\nlen = 1\n\
         {launch}args = [[\"x\", [4, 1], false], 0.25, \"y\"]\nexpect.y = [642.25, 753.25]\nexpect.calls = [5]\n\
         {launch}args = [[\"x\", [4, 1], true], 0.5, \"y\"]\nset.weights = [0, 0, 1]\nexpect.y = [5.5, 4.5]\n\
         save.y = \"y.npy\"\n"
    );
    project.write("pipeline.toml", &pipeline);
    let report = project.report("translate . --to opencl", 0);
    assert_eq!(statuses(&report), [("smooth<2>", "identical")]);
    assert!(!project.path("y.npy").exists());
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(testdata("translate/snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| {
        insta::assert_snapshot!(
            "pipeline",
            text(&project.read("kpipe-opencl/pipeline.toml"))
        )
    });

    fs::remove_file(project.path("k.cu")).unwrap();
    let report = project.report("run kpipe-opencl", 0);
    assert_eq!(
        column(&report, "launches", "status"),
        ["passed", "unchecked", "passed"]
    );
}

#[test]
fn only_a_launch_that_does_something_and_matches_shows_agreement() {
    let project = Project::empty();
    // `differs` stores what the languages lay out as they please: the address of a shared variable.
    let source = "__global__ void refused(long *a) { asm(\"\"); *a = 1; }\n\
        __global__ void agrees(long *a) { *a += 2; }\n\
        __global__ void idle(long *a) { if (*a < 0) *a = 0; }\n\
        __global__ void differs(long *b) { __shared__ int x; *b = (long)&x; }\n\
        __global__ void misled(long *b, long *c) { *c = *b; }\n\
        __global__ void unused() {}\n";
    project.write("k.cu", source);
    let mut pipeline = "[[source]]\npath = \"k.cu\"\n".to_owned();
    for buffer in ["a", "b", "c"] {
        pipeline += &format!("[buffer.{buffer}]\ntype = \"i64\"\nlen = 1\n");
    }
    let launches = [
        ("refused", "['a']"),
        ("agrees", "['a']\nexpect.a = [3]"),
        ("idle", "['a']"),
        ("differs", "['b']"),
        ("misled", "['b', 'c']"),
    ];
    for (kernel, args) in launches {
        pipeline +=
            &format!("[[launch]]\nkernel = \"{kernel}\"\ngrid = 1\nblock = 1\nargs = {args}\n");
    }
    // A folder is no source, whatever its name.
    project.write(
        "folder.cu/pipeline.toml",
        &pipeline.replace("k.cu", "../k.cu"),
    );
    let report = project.report("translate folder.cu --to opencl", 1);
    let wanted = [
        "refused",
        "identical",
        "translated",
        "differs",
        "translated",
        "translated",
    ];
    assert_eq!(column(&report, "translation", "status"), wanted);
    assert_eq!(
        column(&report, "diagnostics", "code"),
        ["untranslatable", "translation-differs"]
    );
}
