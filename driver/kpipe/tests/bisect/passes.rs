use crate::project::{Project, report, text};
use crate::{assert_says, fixture, kernel, on_mock_gpu, pipeline, plant_plugin, verdicts};

#[test]
fn a_plugins_pass_is_found_in_the_kernel_that_it_broke() {
    let project = Project::empty();
    let kernels = [
        ("adds", "x[0] += x[1];"),
        ("subtracts", "x[0] -= x[1];"),
        ("triples", "x[0] *= 3;"),
    ];
    project.write(
        "k.cl",
        &kernels.map(|(name, body)| kernel(name, body)).concat(),
    );
    project.write(
        "pipeline.toml",
        &pipeline(&kernels.map(|(name, _)| name), "[21, 2]"),
    );
    assert_says(
        &project.report("bisect passes", 2),
        "the pipeline is not bad",
    );

    plant_plugin(&project);
    let report = project.report("bisect passes", 0);
    let culprit = &report["culprit"];
    assert_eq!(
        (&culprit["pass"], &culprit["function"]),
        (&"SwapSubtraction".into(), &"subtracts".into())
    );
    let runs: u32 = report["bisection"]["steps"][0]["at"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    assert!(verdicts(&report).len() as u32 <= 2 + runs.ilog2() + 1);
    let [before, after] =
        ["before", "after"].map(|file| text(&project.read(&format!("kpipe-bisect/{file}.ll"))));
    let changed: Vec<_> = before
        .lines()
        .zip(after.lines())
        .filter(|(old, new)| old != new)
        .collect();
    assert!(
        matches!(changed[..], [(old, _)] if old.contains(" = sub ")),
        "{changed:?}"
    );
    assert!(
        culprit["diff"]
            .as_str()
            .unwrap()
            .contains(&format!("\n-{}\n", changed[0].0))
    );
    // No limited build may have entered the cache.
    project.report("run", 1);
}

#[test]
fn the_pass_that_folds_a_signed_overflow_away() {
    let project = fixture("overflow");
    let report = project.report("bisect passes", 0);
    assert_eq!(report["culprit"]["function"], "wraps");
    assert!(
        ["early-cse", "instcombine"].contains(&report["culprit"]["pass"].as_str().unwrap()),
        "{report:#}"
    );
    let compares = |file: &str| text(&project.read(file)).contains("icmp slt");
    assert!(compares("kpipe-bisect/before.ll") && !compares("kpipe-bisect/after.ll"));

    // What it saved is no source.
    project.edit("pipeline.toml", "overflow.cl", "**/*.?l");
    assert_eq!(
        crate::project::column(&project.report("build", 0), "kernels", "source"),
        ["overflow.cl"]
    );
}

#[test]
fn the_back_ends_passes_are_searched_too() {
    let project = fixture("overflow");
    project.edit(
        "pipeline.toml",
        "[[source]]",
        "[passes]\npipeline = 'verify'\n[[source]]",
    );
    let shown = text(&crate::project::finish(&mut project.kpipe("bisect passes"), 0).stdout);
    assert!(
        shown.contains("The first bad pass is `") && shown.contains("` on `wraps`"),
        "{shown}"
    );
    assert!(
        shown.contains("undefined behaviour") && shown.contains("steps left"),
        "{shown}"
    );
}

#[test]
fn a_kernel_that_is_wrong_without_any_pass_has_no_culprit() {
    let project = Project::empty();
    project.write("k.cl", &kernel("k", "x[0] += x[1];"));
    project.write("pipeline.toml", &pipeline(&["k"], "[5, 2]"));
    assert_says(
        &project.report("bisect passes", 1),
        "with every optional pass off",
    );
    assert_says(
        &report(&mut on_mock_gpu(&project, "bisect passes"), 1),
        "ptxas is not to blame",
    );

    project.edit("pipeline.toml", "[5, 2]", "[9, 2]");
    let mut bisect = on_mock_gpu(&project, "bisect passes");
    assert_says(
        &report(bisect.env(kpipe_mock_cuda::PLANT_BITS, "1"), 1),
        "passes on the simulator",
    );
}

#[test]
fn a_test_judges_each_steps_built_folder() {
    let project = fixture("overflow");
    let mut bisect = project.kpipe("bisect passes --test");
    let found = report(bisect.arg(r#"grep -q setp "$KPIPE_CANDIDATE"/*.ptx"#), 0);
    assert!(
        found["culprit"]["diff"]
            .as_str()
            .unwrap()
            .contains("-  %cmp"),
        "{found:#}"
    );
}

#[test]
fn what_is_wrong_without_passes_may_be_the_back_ends_fault() {
    let project = Project::empty();
    project.write("k.cl", &kernel("k", "x[0] += x[1];"));
    project.write("pipeline.toml", &pipeline(&["k"], "[5, 2]"));
    assert_says(
        &project.report("bisect passes", 1),
        "the back end may be at fault",
    );
}
