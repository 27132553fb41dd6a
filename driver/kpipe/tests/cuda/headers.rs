//! Precompiled headers change nothing that a user can see.

use std::fs;
use std::process::Command;

use crate::project;
use crate::project::{Project, column, report};

const V_OR_1: &str = "#ifndef V\n#define V 1\n#endif\n__global__ void k(int *out) { *out = V; }\n";

fn with_flags(source: &str, result: i32, flags: &str) -> Project {
    let project = project(source, &[("k", result)]);
    let keys = format!("flags = {:?}\n[buffer", Vec::from_iter(flags.split(' ')));
    project.edit("pipeline.toml", "[buffer", &keys);
    project
}

/// With a data folder of the project's own.
fn apart(project: &Project, args: &str) -> Command {
    let mut command = project.kpipe(args);
    command.env("CUDA_HOME", kpipe_tools::Toolkit::find().unwrap().root);
    command.env("KPIPE_DATA_DIR", project.path("data"));
    command.env_remove("KPIPE_TOOLKIT");
    command
}

#[test]
fn a_users_header_counts_where_a_precompiled_one_includes_it() {
    let project = with_flags(&format!("#include <mma.h>\n{V_OR_1}"), 2, "-Iinc");
    let wrapper = "#define V 2\n#include_next <cuda_fp16.h>\n";
    project.write("inc/cuda_fp16.h", wrapper);
    project.report("run", 0);
}

#[test]
fn a_users_header_counts_in_the_prelude_with_its_macros_and_warnings() {
    let project = with_flags(V_OR_1, 7, "-Iinc -DSEVEN=7");
    let wrapper = "#pragma once\n#warning mine\n#include_next <assert.h>\nenum { seven = SEVEN };\n#define V seven\n";
    project.write("inc/assert.h", wrapper);
    for _ in ["made", "found"] {
        let report = report(&mut apart(&project, "run --no-cache"), 0);
        assert_eq!(column(&report, "diagnostics", "file"), ["inc/assert.h"]);
    }
}

#[test]
fn a_users_header_that_breaks_the_prelude_is_left_to_the_source() {
    let project = with_flags(&format!("#include \"string.h\"\n{V_OR_1}"), 3, "-I.");
    project.write("string.h", "#define V 3\n");
    let report = project.report("run", 0);
    assert_eq!(column(&report, "diagnostics", "code"), ["shadowed-header"]);
    assert_eq!(column(&report, "diagnostics", "file"), ["string.h"]);
    assert_ne!(report["diagnostics"][0]["notes"][0], "");
}

#[test]
fn an_error_in_a_host_function_of_the_systems_headers_stops_nothing() {
    let project = project(V_OR_1, &[("k", 4)]);
    let header = "#include_next <stdio.h>\n#ifndef V\n#define V 4\ninline void odd() { unknown(); }\n#endif\n";
    project.write("path/stdio.h", header);
    report(
        apart(&project, "run --deny-warnings").env("CPATH", "path"),
        0,
    );
}

#[test]
fn a_macro_reaches_the_headers_that_test_it_and_breaks_no_other() {
    // `cuda_fp16.h` leaves the name `half` to the user if the first is defined, and has parameters called `h`.
    let source = "#include <cuda_fp16.h>\nconstexpr int half = h;\n__global__ void k(int *out) { *out = half; }";
    with_flags(source, 6, "-DCUDA_NO_HALF -Dh=6").report("run", 0);
}

#[test]
fn a_build_is_as_clean_where_no_header_can_be_kept() {
    let project = with_flags(V_OR_1, 1, "-Werror -Wall -Dx=1");
    project.write(
        "data/headers",
        "a file, so not even root can write below it",
    );
    report(&mut apart(&project, "run --deny-warnings"), 0);
}

#[test]
fn what_a_dead_writer_left_is_gone_after_the_next_build() {
    let project = Project::saxpy();
    let cache = project.report("cache", 0)["cache"]["path"].clone();
    let homes = [cache.as_str().unwrap().into(), project.path("data/headers")];
    let leftovers = homes.map(|home| home.join("unfinished.d/kpipe-dead"));
    for file in &leftovers {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "half").unwrap();
    }
    project.write("k.cl", "kernel void k() {}");
    report(&mut apart(&project, "compile k.cl"), 0);
    assert_eq!(leftovers.map(|file| file.exists()), [false, false]);
}
