//! A project's large header is precompiled, and means what it would have meant.

use crate::project::{Project, column, text};

/// `k.cu` reaches `common.h` through a small header.
fn project(common: &str) -> Project {
    let project = Project::empty();
    let padding = "// A header is precompiled only if it is large.\n".repeat(400);
    project.write("common.h", &format!("{padding}{common}"));
    project.write(
        "k.h",
        "#ifndef K_H\n#define K_H\n#include \"common.h\"\n#endif\n",
    );
    let kernel = "#include \"k.h\"\n__global__ void k(int *out) { *out = value(); }";
    project.write("k.cu", kernel);
    project
}

#[track_caller]
fn assert_stores(project: &Project, flags: &str, value: i32) {
    let report = project.report(&format!("compile k.cu --stop-after ir {flags}"), 0);
    let ir = text(&project.read(column(&report, "kernels", "ir")[0]));
    assert!(ir.contains(&format!("store i32 {value},")), "{ir}");
}

#[test]
fn it_follows_its_contents_and_the_flags() {
    let project =
        project("#pragma once\ninline __device__ int value() { return 100 + N + __NVCC__; }");
    assert_stores(&project, "-DN=1", 102);
    assert_stores(&project, "-DN=2 --depfile k.d", 103);
    assert!(text(&project.read("k.d")).contains("common.h"));
    project.edit("common.h", "100", "200");
    assert_stores(&project, "-DN=2", 203);
}

#[test]
fn it_sees_the_guard_of_the_header_that_includes_it() {
    let common = "#pragma once\ninline __device__ int value() {\n#ifdef K_H\nreturn 7;\n#else\nreturn 8;\n#endif\n}";
    assert_stores(&project(common), "", 7);
}

#[test]
fn what_its_guard_leaves_out_is_read_once() {
    let common = "#ifndef PART\n#define PART\n#endif\n__device__ int value() { return 9; }";
    assert_stores(&project(common), "", 9);
}
