//! What `kpipe bench` reports, not how fast anything is.

use serde_json::Value;

use crate::project;
use crate::project::{column, finish, text};

const SOURCE: &str = "kernel void a(global int *out) { *out = 1; }\nkernel void b(global float *out) { *out = sin(*out); }";

#[test]
fn it_reports_stages_passes_kernels_scaling_and_memory() {
    let project = project("k.cl", SOURCE, "");
    let bench = &project.report("bench --runs 2 -j 2", 0)["bench"];
    let stages = [
        "start-worker",
        "front-end",
        "legalize",
        "split",
        "link",
        "optimize",
        "check",
        "emit-ptx",
        "ptxas",
    ];
    assert_eq!(
        (column(bench, "stages", "name"), &bench["kernels"]),
        (stages.to_vec(), &2.into())
    );
    assert!(
        ["instcombine", "match-calls"]
            .iter()
            .all(|pass| column(bench, "passes", "name").contains(pass))
    );
    assert_eq!(column(bench, "slowest_kernels", "name").len(), 2);
    assert_eq!(
        [&bench["scaling"][0]["jobs"], &bench["scaling"][1]["jobs"]],
        [1, 2]
    );
    let figure = |name: &str, part: &str| bench[name][part].as_f64().unwrap();
    assert!(
        0.0 < figure("worker_mib", "min")
            && figure("worker_mib", "median") < figure("total_mib", "median")
    );
    assert_eq!(bench["launches"], Value::Array(Vec::new()));
    assert_eq!(project.report("cache", 0)["cache"]["entries"], 0);
}

#[test]
fn a_baseline_is_saved_and_compared_against() {
    let project = project("k.cl", SOURCE, "");
    project.report("bench --runs 1 --save-baseline base.json", 0);
    let mut baseline: Value = serde_json::from_slice(&project.read("base.json")).unwrap();
    baseline["bench"]["build_ms"] = serde_json::json!({ "median": 1e12, "min": 1e12, "max": 1e12 });
    project.write("base.json", &baseline.to_string());
    let table = text(&finish(&mut project.kpipe("bench --runs 1 --baseline base.json"), 0).stdout);
    assert!(table.contains("-100.0 %   faster"), "{table}");
    assert_eq!(
        column(
            &project.report("bench --baseline k.cl", 2),
            "diagnostics",
            "code"
        ),
        ["baseline"]
    );
}

#[test]
fn a_build_that_fails_is_not_timed() {
    assert_eq!(
        project("k.cl", "kernel void k(", "").report("bench", 1)["bench"],
        Value::Null
    );
}
