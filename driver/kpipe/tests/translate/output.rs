//! What is written, and what is refused.

use std::fs;

use crate::project::{Project, column, text};
use crate::{check_with_clang, files_in, name, statuses, testdata};

fn translation(project: &Project, file: &str, source: &str) -> String {
    project.write(file, source);
    project.report(&format!("translate {file} --to opencl --out out"), 0);
    text(&project.read(&format!("out/{}", file.replace(".cu", ".cl"))))
}

#[test]
fn snapshots() {
    let project = Project::empty();
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(testdata("translate/snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    for file in files_in("translate/shown") {
        let translation = translation(&project, name(&file), &fs::read_to_string(&file).unwrap());
        settings.bind(|| insta::assert_snapshot!(file.file_stem().unwrap().to_str(), translation));
        check_with_clang(
            &project,
            &format!("out/{}", name(&file.with_extension("cl"))),
        );
    }
}

#[test]
fn the_manual_shows_what_is_written() {
    let page = fs::read_to_string(testdata("../docs/translate.md")).unwrap();
    let block = |language: &str| {
        page.split(language)
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap()
    };
    assert_eq!(
        translation(&Project::empty(), "sum.cu", block("```cuda\n")),
        block("```opencl\n")
    );
}

#[test]
fn a_byte_order_mark_and_line_ends_change_nothing() {
    let project = Project::empty();
    let source = fs::read_to_string(testdata("translate/shown/layout.cu")).unwrap();
    let saved = format!("\u{feff}{}", source.replace('\n', "\r\n"));
    assert_eq!(
        translation(&project, "k.cu", &saved),
        translation(&project, "k.cu", &source)
    );
}

#[test]
fn a_refusal_names_its_line_and_costs_only_its_kernel() {
    let project = Project::empty();
    let source = fs::read_to_string(testdata("translate/refused.cu")).unwrap();
    project.write("k.cu", &source);
    let report = project.report("translate k.cu --to opencl --out out -w", 1);
    let marked = (1..).zip(source.lines());
    let wanted: Vec<_> = marked
        .filter_map(|(number, line)| Some((number, line.split_once("// refused: ")?.1)))
        .collect();
    let lines = report["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["line"].as_u64().unwrap());
    let reasons = column(&report, "translation", "reason");
    assert_eq!(
        lines.zip(reasons[1..].iter().copied()).collect::<Vec<_>>(),
        wanted
    );
    assert!(
        column(&report, "diagnostics", "code")
            .iter()
            .all(|code| *code == "untranslatable")
    );
    assert_eq!(statuses(&report)[0], ("fine", "translated"));
    assert_eq!(
        column(
            &project.report("compile out/k.cl --stop-after ir", 0),
            "kernels",
            "name"
        ),
        ["fine"]
    );
}

#[test]
fn what_may_behave_otherwise_gets_a_warning() {
    let project = Project::empty();
    let source = "__global__ void leaves(int n) {\nint i = threadIdx.x;\nif (i >= n) return;\n__syncthreads();\n}\n\
        __global__ void all_leave(int n) { if (blockIdx.x >= n) return; __syncthreads(); }\n\
        __global__ void asserts(int n) { assert(n > 0); }\n\
        __global__ void in_step(volatile int *v) { v[threadIdx.x] += v[threadIdx.x + 1]; }\n";
    project.write("k.cu", source);
    let report = project.report("translate k.cu --to opencl", 0);
    assert_eq!(
        column(&report, "diagnostics", "code"),
        ["translation-caveat"; 3]
    );
    assert_eq!(
        [0, 1, 2].map(|it| report["diagnostics"][it]["line"].as_u64()),
        [Some(3), Some(7), Some(8)]
    );
}

#[test]
fn flags_choose_macros_and_instances() {
    let project = Project::empty();
    let source = "template <class T> __global__ void fill(T *out) { *out = N; }\n__global__ void other() {}\n\
        void host() { an error }\n";
    project.write("k.cu", source);
    let report = project.report("translate k.cu --to opencl -DN=7 --kernel fill<size_t>", 0);
    assert_eq!(column(&report, "translation", "new_name"), ["fill_ulong"]);
    assert!(text(&project.read("kpipe-opencl/k.cl")).contains("#define N 7\n"));
    project.report("translate k.cu --to opencl -DN=7 --kernel missing", 2);
    project.write("k.cu", "__device__ int unused() { return 1; }\n");
    assert_eq!(
        column(
            &project.report("translate k.cu --to opencl", 0),
            "diagnostics",
            "code"
        ),
        ["no-kernels"]
    );
}

#[test]
fn no_file_but_an_earlier_translation_is_replaced() {
    let project = Project::empty();
    project.write("k.cu", "__global__ void k() {}\n");
    project.write("k.cl", "// By hand.\n");
    project.write("pipeline.toml", "[[source]]\npath = \"k.cu\"\n");
    let report = project.report("translate k.cu --to opencl --out .", 2);
    assert_eq!(column(&report, "diagnostics", "code"), ["file-exists"]);
    assert_eq!(project.read("k.cl"), b"// By hand.\n");
    fs::remove_file(project.path("k.cl")).unwrap();
    let report = project.report("translate . --to opencl --out .", 2);
    assert_eq!(column(&report, "diagnostics", "code"), ["overwrites-input"]);
    assert!(!project.path("k.cl").exists());
}

#[test]
fn every_helper_is_opencl_c() {
    let project = Project::empty();
    project.write("helpers.cl", &kpipe_translate::all_helpers());
    check_with_clang(&project, "helpers.cl");
}
