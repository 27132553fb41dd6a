//! Faults planted in the example of a Rust plugin, which each test builds from its source.

use std::fs;

use crate::commits::{record, repository};
use crate::project::{Project, finish, report, text};
use crate::{assert_says, kernel, pipeline, testdata};

const ADDS: &str = "Builder::before(at).binary(Opcode::Add, value, value)";
const SUBTRACTS: &str = "Builder::before(at).binary(Opcode::Sub, value, value)";

/// Against the crates that cargo has built for this test, which spares building them again.
fn build_command() -> String {
    let crates = std::env::current_exe().unwrap().with_file_name("");
    let pattern = glob::Pattern::escape(crates.to_str().unwrap()) + "/libkpipe_llvm-*.rlib";
    let found = glob::glob(&pattern).unwrap().flatten();
    let newest = found.max_by_key(|file| file.metadata().unwrap().modified().unwrap());
    format!(
        "rustc lib.rs --edition 2024 --crate-type cdylib -o gpu/plugin.so -L \"$(llvm-config-22 --libdir)\" \
         -L 'dependency={}' --extern 'kpipe_llvm={}'",
        crates.display(),
        newest.unwrap().display()
    )
}

fn project() -> Project {
    let project = repository();
    let example = fs::read(testdata("plugins/rust/src/lib.rs")).unwrap();
    project.write("lib.rs", &text(&example));
    project.write(".gitignore", "*.so");
    project.write("gpu/k.cl", &kernel("k", "x[1] = x[0] * 2;"));
    let passes =
        "[passes]\nplugins = ['plugin.so']\npipeline = 'double-by-adding,optimize-kernels'\n";
    project.write(
        "gpu/pipeline.toml",
        &(passes.to_owned() + &pipeline(&["k"], "[7, 14]")),
    );
    project
}

fn build(project: &Project) {
    finish(project.command("sh", "-c").arg(build_command()), 0);
}

#[test]
fn its_bad_commit_is_found_and_then_its_pass() {
    let project = project();
    record(&project);
    project.edit("lib.rs", ADDS, SUBTRACTS);
    let planted = record(&project);
    record(&project);
    let mut bisect = project.kpipe("bisect commits gpu --good HEAD~2 --build");
    assert_eq!(
        report(bisect.arg(build_command()), 0)["culprit"]["commit"],
        planted
    );

    build(&project);
    let culprit = &project.report("bisect passes gpu", 0)["culprit"];
    assert_eq!(culprit["pass"], "double-by-adding");
    assert!(
        culprit["diff"].as_str().unwrap().contains("sub i32"),
        "{culprit}"
    );
}

#[test]
fn a_panic_or_invalid_ir_names_the_pass() {
    let project = project();
    let too_early = "Builder::at_start(at.function()).binary(Opcode::Add, value, value)";
    let fault = format!(
        "if module.function(\"k\").is_some() {{ {too_early} }} else {{ panic!(\"no k\") }}"
    );
    project.edit("lib.rs", ADDS, &fault);
    build(&project);
    let said = project.report("build gpu", 1);
    assert_says(&said, "the pass `double-by-adding` left invalid IR");
    project.edit("gpu/k.cl", "void k(", "void other(");
    let said = project.report(
        "opt gpu/k.cl --plugin gpu/plugin.so --passes double-by-adding",
        1,
    );
    assert_says(&said, "the pass `double-by-adding` panicked: no k");
}
