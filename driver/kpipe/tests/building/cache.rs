use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::project::{Project, column, report};
use crate::{launch, project};

const SOURCE: &str = r#"#include "value.h"
__global__ void first(int *out) { out[threadIdx.x] = VALUE; }
__global__ void second(int *out) { asm volatile("add.s32 %0, %0, 1;" : "+r"(out[threadIdx.x])); if (*out < 0) printf("second"); }
"#;

fn two_kernels() -> Project {
    let project = project(
        "k.cu",
        SOURCE,
        &(launch("first", "", [5; 4]) + &launch("second", "", [6; 4])),
    );
    project.edit(
        "pipeline.toml",
        "[buffer",
        "include = [\"near\", \"far\"]\n[buffer",
    );
    project.write("far/value.h", "#define VALUE 5\n");
    project.write("near/other.h", "");
    assert_eq!(cached(&project.report("run", 0)), [false, false]);
    project
}

fn cached(report: &Value) -> Vec<bool> {
    report["kernels"]
        .as_array()
        .unwrap()
        .iter()
        .map(|kernel| kernel["cached"] == true)
        .collect()
}

fn entries(project: &Project) -> Vec<PathBuf> {
    let folder = PathBuf::from(
        project.report("cache", 0)["cache"]["path"]
            .as_str()
            .unwrap(),
    );
    fs::read_dir(folder.join("entries"))
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect()
}

#[test]
fn an_unchanged_build_starts_no_worker() {
    let project = two_kernels();
    assert_eq!(
        cached(&project.report("run --trace trace.json", 0)),
        [true, true]
    );
    let trace: Value = serde_json::from_slice(&project.read("trace.json")).unwrap();
    assert_eq!(column(&trace, "traceEvents", "name"), ["cache"; 3]);
    assert_eq!(cached(&project.report("run --no-cache", 0)), [false, false]);
}

#[test]
fn an_edit_and_a_new_line_rebuild_only_that_kernel() {
    let project = two_kernels();
    project.edit(
        "k.cu",
        "= VALUE; }",
        "= VALUE;\n\n  if (*out < 0) printf(\"first\"); }",
    );
    assert_eq!(cached(&project.report("run", 0)), [false, true]);
}

#[test]
fn a_header_that_changes_or_appears_earlier_on_the_path_counts() {
    let project = two_kernels();
    project.write("far/value.h", "#define VALUE 6\n");
    assert_eq!(cached(&project.report("run", 1)), [false, true]);
    project.write("near/value.h", "#define VALUE 5\n");
    project.report("run", 0);
}

#[test]
fn flags_passes_targets_and_tools_count() {
    let project = two_kernels();
    assert_eq!(
        cached(&project.report("run --arch sm_90", 0)),
        [false, false]
    );
    assert_eq!(
        cached(&project.report("build --stop-after ptx", 0)),
        [false, false]
    );
    let ptxas = kpipe_tools::Toolkit::find().unwrap().ptxas;
    std::os::unix::fs::symlink(ptxas, project.path("ptxas")).unwrap();
    assert_eq!(
        cached(&report(
            project
                .kpipe("run")
                .env("KPIPE_PTXAS", project.path("ptxas")),
            0
        )),
        [false, false]
    );
    for (old, new) in [
        ("include =", "flags = [\"--maxrregcount=32\"]\ninclude ="),
        ("[buffer", "[passes]\npipeline = \"default<O1>\"\n[buffer"),
    ] {
        project.edit("pipeline.toml", old, new);
        assert_eq!(cached(&project.report("run", 0)), [false, false]);
    }
}

#[test]
fn a_plugin_counts_by_its_contents() {
    let project = two_kernels();
    crate::plugins::build_plugin(&project, "sabotage");
    project.edit(
        "pipeline.toml",
        "[buffer",
        "[passes]\nplugins = [\"libsabotage.so\"]\n[buffer",
    );
    project.report("run", 0);
    assert_eq!(cached(&project.report("run", 0)), [true, true]);
    fs::write(
        project.path("libsabotage.so"),
        [project.read("libsabotage.so"), vec![0]].concat(),
    )
    .unwrap();
    assert_eq!(cached(&project.report("run", 0)), [false, false]);
}

#[test]
fn warnings_come_back_with_a_cached_source() {
    let project = project(
        "k.cu",
        "__global__ void k(int *out) {\n  *out = __ballot(1);\n}",
        "",
    );
    let (cold, warm) = (project.report("build", 0), project.report("build", 0));
    assert_eq!(
        (cached(&warm), &warm["diagnostics"]),
        (vec![true], &cold["diagnostics"])
    );
    project.report("build --deny-warnings", 1);
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    let project = two_kernels();
    for (index, entry) in entries(&project).into_iter().enumerate() {
        let mut bytes = fs::read(&entry).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        fs::write(entry, &bytes[..if index == 0 { 10 } else { bytes.len() }]).unwrap();
    }
    assert_eq!(cached(&project.report("run", 0)), [false, false]);
    assert_eq!(cached(&project.report("run", 0)), [true, true]);
}

#[test]
fn eight_builds_share_one_cache() {
    let project = two_kernels();
    assert_eq!(project.report("cache clear", 0)["cache"]["entries"], 0);
    std::thread::scope(|scope| {
        for number in 0..8 {
            let project = &project;
            scope.spawn(move || project.report(&format!("run --out out{number}"), 0));
        }
    });
    assert_eq!(entries(&project).len(), 3);
}

#[test]
fn the_cache_stays_within_its_limit() {
    let project = project(
        "k.cl",
        "constant int table[40000] = {[0 ... 39999] = SEED};\nkernel void k(global int *out) { *out = table[*out]; }",
        "",
    );
    for seed in 1_000_000..1_000_004 {
        report(
            project
                .kpipe(&format!("compile k.cl -DSEED={seed}"))
                .env("KPIPE_CACHE_LIMIT", "2"),
            0,
        );
        assert!(
            (1..=2 << 20).contains(
                &project.report("cache", 0)["cache"]["bytes"]
                    .as_u64()
                    .unwrap()
            )
        );
    }
    assert!(entries(&project).len() < 2 * 4);
}
