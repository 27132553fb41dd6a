use std::fs;

use crate::project;
use crate::project::{column, report};

#[test]
fn what_is_not_supported_costs_only_its_kernels() {
    let source = "
        __global__ void child(int *out) { *out = 3; }
        __global__ void parent(int *out) { child<<<1, 1>>>(out); }";
    let report = project(source, &[("parent", 0), ("child", 3)]).report("run", 1);
    assert_eq!(column(&report, "launches", "status"), ["skipped", "passed"]);
}

#[test]
fn a_missing_header_of_nvidias_is_named_with_its_package() {
    let report = project("#include <cudnn_ops.h>", &[]).report("build", 1);
    assert!(column(&report, "diagnostics", "help")[0].contains("`nvidia-cudnn-cu13`"));
}

#[test]
fn an_unclosed_host_function_does_not_swallow_kernels() {
    project("void host() {\n__global__ void k(int *out) {}\n", &[]).report("build", 1);
}

#[test]
fn a_users_header_wins_over_a_precompiled_one() {
    let source = "#include \"mma.h\"\nnamespace nvcuda { int wmma; }\n__global__ void k(int *out) { *out = OWN; }";
    let project = project(source, &[("k", 9)]);
    project.write("mma.h", "#define OWN 9");
    project.report("run", 0);
}

#[test]
fn ndebug_reaches_the_precompiled_assert() {
    let project = project(
        "__global__ void k(int *out) { assert(*out); *out = 1; }",
        &[("k", 1)],
    );
    project.report("run", 1);
    project.edit(
        "pipeline.toml",
        "[buffer",
        "flags = [\"-DNDEBUG\"]\n[buffer",
    );
    project.report("run", 0);
}

#[test]
fn a_damaged_precompiled_header_is_made_again() {
    let project = project(
        "#include <cuda_fp16.h>\n__global__ void k(int *out) { *out = sizeof(half); }",
        &[("k", 2)],
    );
    let toolkit = kpipe_tools::Toolkit::find().unwrap();
    let run = || {
        let mut command = project.kpipe("run --no-cache");
        command
            .env("CUDA_HOME", &toolkit.root)
            .env_remove("KPIPE_TOOLKIT");
        report(command.env("XDG_DATA_HOME", project.path("data")), 0)
    };
    run();
    let files = fs::read_dir(project.path("data/kpipe/headers"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let headers: Vec<_> = files
        .filter(|file| file.extension().unwrap() == "pch")
        .collect();
    assert_eq!(headers.len(), 2);
    for header in &headers {
        let mut bytes = fs::read(header).unwrap();
        bytes[4096..65536].fill(0xa5);
        fs::write(header, bytes).unwrap();
    }
    run();
    assert!(
        headers
            .iter()
            .all(|header| fs::read(header).unwrap()[4096..4160] != [0xa5; 64])
    );
}

#[test]
fn each_architecture_has_its_own_macros() {
    let source = "__global__ void k(int *out) { *out = __CUDA_ARCH__ + 5000; }";
    let project = project(source, &[]);
    let report = project.report("build --arch sm_75 --arch sm_100a --arch sm_120", 0);
    let files = column(&report, "kernels", "ptx");
    assert_eq!(files.len(), 3);
    for (file, number) in files.into_iter().zip(["5750", "6000", "6200"]) {
        assert!(
            crate::project::text(&project.read(file)).contains(number),
            "{file}"
        );
    }
}
