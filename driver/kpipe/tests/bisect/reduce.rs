use serde_json::Value;

use crate::project::{Project, column, report, text};
use crate::{assert_says, kernel, pipeline, plant_plugin};

/// Kernel `k` does `fault` among much else.
fn haystack(fault: &str, expect: &str) -> Project {
    let helper =
        |n| format!("int mix{n}(int a, int b) {{ return a > {n} ? a * b + {n} : a ^ b; }}\n");
    let helpers: String = (0..30).map(helper).collect();
    let calls: String = (0..30)
        .map(|n| format!("x[1] = mix{n}(x[1], x[0]);"))
        .collect();
    let project = Project::empty();
    project.write(
        "k.cl",
        &[
            helpers,
            kernel("other", &calls),
            kernel("k", &format!("{fault} x[1] *= 3;")),
        ]
        .concat(),
    );
    project.write("pipeline.toml", &pipeline(&["k"], expect));
    project
}

/// Returns the reduced IR, and the report of the folder's own command once the originals are gone.
fn reduce(project: &Project) -> (String, Value) {
    let reduction = &project.report("reduce", 0)["reduction"];
    let ir = text(&project.read("kpipe-reduced/reduced.ll"));
    assert!(
        reduction["lines_before"].as_u64().unwrap() > 1000 && ir.lines().count() < 50,
        "{reduction}\n{ir}"
    );
    let (notes, command) = (
        text(&project.read("kpipe-reduced/reproduce.txt")),
        reduction["command"].as_str().unwrap(),
    );
    assert!(
        [command, "LLVM 22.", "ptxas 1"]
            .iter()
            .all(|words| notes.contains(words)),
        "{notes}"
    );

    let elsewhere = Project::empty();
    std::fs::rename(project.path("kpipe-reduced"), elsewhere.path("moved")).unwrap();
    (
        ir,
        elsewhere.report(&format!("{} moved", command.trim_start_matches("kpipe")), 1),
    )
}

#[test]
fn a_build_failure_in_1000_lines_is_reduced_to_under_50() {
    let (ir, report) = reduce(&haystack(
        "__asm__ volatile(\"frobnicate.b32;\");",
        "[7, 6]",
    ));
    assert!(ir.contains("frobnicate") && !ir.contains("mix"), "{ir}");
    assert_says(&report, "frobnicate");
}

#[test]
fn a_wrong_result_still_differs_from_the_unoptimized_build() {
    let project = haystack("x[0] -= x[1];", "[5, 6]");
    assert_says(&project.report("reduce", 2), "does not fail");
    plant_plugin(&project);
    assert_says(&project.report("reduce --out .", 2), "someone else's");
    let (ir, report) = reduce(&project);
    assert!(ir.contains(" = sub ") && !ir.contains(" = mul "), "{ir}");
    assert_eq!(column(&report, "diagnostics", "code"), ["wrong-result"]);
}

#[test]
fn a_fault_of_the_source_is_not_reduced() {
    let project = haystack("x[0] += x[1];", "[5, 6]");
    assert_says(
        &project.report("reduce", 1),
        "unoptimized build gives the same result",
    );
    project.edit("k.cl", "+= x[1]", "+= ");
    assert_says(&project.report("reduce", 1), "not one of a kernel's IR");
}

#[test]
fn a_test_reduces_what_kpipe_finds_no_fault_in() {
    let project = Project::empty();
    project.write("k.cl", &kernel("k", "x[0] /= x[1]; x[1] *= 3;"));
    project.write("pipeline.toml", &pipeline(&["k"], "[3, 6]"));
    let test = r#"test -f "$KPIPE_CANDIDATE/manifest.json" || exit 125; ! grep -q sdiv "$KPIPE_CANDIDATE_IR""#;
    report(project.kpipe("reduce --test").arg(test), 0);
    let ir = text(&project.read("kpipe-reduced/reduced.ll"));
    assert!(ir.contains(" = sdiv ") && !ir.contains(" = mul "), "{ir}");

    let again = report(
        project
            .kpipe("reduce kpipe-reduced --out kpipe-reduced --test")
            .arg(test),
        2,
    );
    assert_eq!(column(&again, "diagnostics", "code"), ["overwrites-input"]);
}
