use crate::project::{Project, column, report, text};
use crate::{HUNGRY, assert_says, kernel, on_mock_gpu, pipeline};

fn build(project: &Project, out: &str, kernels: &[(&str, &str)], status: i32) {
    let source: String = kernels
        .iter()
        .map(|(name, body)| kernel(name, body))
        .collect();
    project.write("a|`b`.cl", &source);
    project.report(&format!("compile a|`b`.cl --out {out}"), status);
}

#[test]
fn changes_are_listed_and_the_limit_is_a_gate() {
    let project = Project::empty();
    build(
        &project,
        "old",
        &[
            ("gone", "x[0] = 1;"),
            ("same", "x[0] = 2;"),
            ("grows", "x[0] = 3;"),
        ],
        0,
    );
    build(
        &project,
        "new",
        &[
            ("same", "x[0] = 2;"),
            ("grows", HUNGRY),
            ("fresh", "x[0] = 4;"),
        ],
        0,
    );
    let report = project.report("diff old new --markdown table.md", 0);
    assert_eq!(
        column(&report, "diff", "name"),
        ["same", "grows", "fresh", "gone"]
    );
    assert_eq!(
        column(&report, "diff", "change"),
        ["same", "changed", "added", "removed"]
    );
    assert!(column(&report, "diff", "ptx_diff")[1].contains("\n+ld.volatile"));
    let figure = |name: &str| report["diff"][1]["new"][name].as_u64().unwrap();
    assert!(figure("registers") >= 48 && figure("instructions") >= 96);
    let table = text(&project.read("table.md"));
    assert!(
        table.contains("| `grows` | `` a\\|`b`.cl `` | sm_80 | changed |")
            && !table.contains("`same`"),
        "{table}"
    );

    let gate = |most| format!("diff old new --metric registers --limit {most}");
    project.report(&gate(figure("registers")), 0);
    assert_says(
        &project.report(&gate(figure("registers") - 1), 1),
        "kernel `grows`",
    );
    project.report(&format!("{} --kernel same", gate(40)), 0);
    project.report("diff old new --metric instructions --limit 95", 1);
    project.report("diff old new --metric spills --limit 0", 0);
    for wrong in [
        "--metric registers",
        "--limit 4",
        "--metric spills --limit nan",
        "--kernel nothing",
    ] {
        project.report(&format!("diff old new {wrong}"), 2);
    }
    project.report("diff old nowhere", 2);
}

#[test]
fn a_missing_figure_never_passes_the_gate() {
    let project = Project::empty();
    build(&project, "old", &[("k", "x[0] = 1;")], 0);
    project.report("compile a|`b`.cl --out early --stop-after ptx", 0);
    assert_says(
        &project.report("diff old early --metric registers --limit 99", 2),
        "no count of registers",
    );
    build(&project, "new", &[("k", "x[0] = 1;")], 0);
    build(&project, "new", &[("k", "x[0] = ;")], 1);
    assert_says(
        &project.report("diff old new --metric registers --limit 99", 1),
        "failed",
    );
}

#[test]
fn time_needs_a_gpu() {
    let project = Project::empty();
    project.write("k.cl", &kernel("k", "x[0] = 1;"));
    project.write("pipeline.toml", &pipeline(&["k"], "[1, 2]"));
    project.report("build", 0);
    let gate = |most| format!("diff kpipe-out kpipe-out --metric time --limit {most}");
    assert_says(&project.report(&gate(2.0), 3), "needs a GPU");
    report(&mut on_mock_gpu(&project, &gate(2.0)), 0);
    assert_says(
        &report(&mut on_mock_gpu(&project, &gate(0.5)), 1),
        "launch `k` takes 1.0000",
    );
}

#[test]
fn two_ptx_files_are_compared_kernel_by_kernel_across_a_new_counter() {
    let project = Project::empty();
    let entry = |name: &str, value: u32| {
        format!(
            ".visible .entry {name}(.param .u64 {name}_param_0)\n{{\n.reg .b64 a;
            ld.param.u64 a, [{name}_param_0];\nst.global.u32 [a], {value};\nret;\n}}\n"
        )
    };
    let head = ".version 8.0\n.target sm_90\n.address_size 64\n";
    project.write(
        "old.ptx",
        &[head, &entry("fused_3", 1), &entry("fill", 2)].concat(),
    );
    project.write(
        "new.ptx",
        &[head, &entry("fused_12", 1), &entry("fill", 5)].concat(),
    );
    let report = project.report("diff old.ptx new.ptx", 0);
    assert_eq!(column(&report, "diff", "name"), ["fused_12", "fill"]);
    assert_eq!(column(&report, "diff", "change"), ["same", "changed"]);
    assert_eq!(column(&report, "diff", "arch"), ["sm_90"; 2]);
    assert!(column(&report, "diff", "ptx_diff")[1].contains("+st.global.u32 [a], 5;"));
    project.report("diff old.ptx new.ptx --metric registers --limit 0", 1);
}
