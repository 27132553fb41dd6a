use crate::project;
use crate::project::column;

const SIZE: &str = "template <class T, int N = 1> __global__ void size(int *out) {
    static_assert(N > 0, \"N is positive\"); *out = N * sizeof(T); }";

#[test]
fn a_wrong_spelling_costs_only_its_launch() {
    let injection = "size<int>; } __global__ void extra(int *out) { *out = 4";
    let launches = [
        ("size<Pairr>", 8),
        ("size<int, 0>", 0),
        (injection, 4),
        ("size<short, 3>", 6),
    ];
    let report =
        project(&format!("struct Pair {{ int a, b; }}; {SIZE}"), &launches).report("run", 1);
    assert_eq!(
        column(&report, "launches", "status"),
        ["skipped", "skipped", "skipped", "passed"]
    );
    let messages = column(&report, "diagnostics", "message").join("\n");
    for reason in ["'Pairr'", "N is positive", "not of the form"] {
        assert!(messages.contains(reason), "{messages}");
    }
    assert!(
        column(&report, "kernels", "name")
            .iter()
            .all(|name| !["extra", "size<Pair, 1>"].contains(name))
    );
    let report = project(SIZE, &[("size", 4)]).report("run", 1);
    assert!(column(&report, "diagnostics", "message")[0].contains("lacks the template arguments"));
}

#[test]
fn the_kernel_flag_instantiates_a_template() {
    let project = project(SIZE, &[]);
    let report = project.report("compile k.cu --kernel size<unsigned>", 0);
    assert_eq!(
        column(&report, "kernels", "name"),
        ["size<unsigned int, 1>"]
    );
    let report = project.report("compile k.cu", 0);
    assert!(column(&report, "diagnostics", "message")[0].contains("only kernel templates"));
}

#[test]
fn a_built_folder_keeps_the_spellings() {
    let project = project(
        SIZE,
        &[("size<size_t>", 8), ("::size<unsigned long, 1>", 8)],
    );
    assert_eq!(
        column(&project.report("build", 0), "kernels", "status"),
        ["ok"]
    );
    assert_eq!(
        column(&project.report("launch kpipe-out", 0), "launches", "status"),
        ["passed"; 2]
    );
}

#[test]
fn an_ambiguous_template_lists_the_candidates() {
    let source = format!("namespace a {{ {SIZE} }} namespace b {{ {SIZE} }}");
    let report = project(&source, &[("size<int>", 4)]).report("run", 1);
    assert!(column(&report, "diagnostics", "message")[0].ends_with("`a::size` or `b::size`"));
}
