//! Runs each kernel in `testdata/checkers` with `--check races`. `testdata/README.md` has the format.

#[allow(dead_code, reason = "shared with the other tests")]
#[path = "commands/project.rs"]
mod project;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::ExitCode;

use kpipe_bench::case::Case;
use libtest_mimic::{Arguments, Trial};
use project::{Project, column};

fn main() -> ExitCode {
    let trial = |name: String, test: Box<dyn FnOnce() + Send>| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    };
    let cases = ["planted", "sound"]
        .into_iter()
        .flat_map(|kind| Case::all_in(&folder().join(kind)).unwrap());
    let mut trials: Vec<_> = cases
        .map(|case| trial(case.name(), Box::new(move || check(&case))))
        .collect();
    trials.push(trial(
        "the_flag_is_needed_and_needs_the_simulator".into(),
        Box::new(race_flag),
    ));
    trials.push(trial(
        "the_step_limit_can_be_raised".into(),
        Box::new(step_limit_flag),
    ));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn folder() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata/checkers")
}

fn project_of(case: &Case) -> Project {
    let project = Project::empty();
    project.write("pipeline.toml", &case.pipeline(&[]).unwrap());
    project
}

fn check(case: &Case) {
    let (project, command) = (project_of(case), "run --check races --step-limit 2000000");
    let source = fs::read_to_string(&case.path).unwrap();
    let marks = (1..)
        .zip(source.lines())
        .filter_map(|(number, line)| Some((line.split_once(" <- ")?.1, number)));
    let marked: BTreeSet<(&str, u64)> = marks.collect();
    if marked.is_empty() {
        project.report(command, 0);
        let (saved, wanted) = (project.read("out.bin"), case.expected_out().unwrap());
        let got: Vec<_> = saved
            .as_chunks()
            .0
            .iter()
            .map(|word| i32::from_le_bytes(*word))
            .collect();
        assert!(!wanted.is_empty());
        return assert_eq!(got[..wanted.len()], wanted);
    }

    let report = project.report(command, 1);
    assert_eq!(column(&report, "launches", "status"), ["failed"]);
    let [error] = report["diagnostics"].as_array().unwrap().as_slice() else {
        panic!("{report:#}")
    };
    let notes = error["notes"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|note| note.as_str());
    let other_lines = notes.filter_map(|note| {
        note.rsplit_once(&format!("{}:", case.name()))?
            .1
            .parse()
            .ok()
    });
    let (code, message) = (
        error["code"].as_str().unwrap(),
        error["message"].as_str().unwrap(),
    );
    let found: BTreeSet<_> = other_lines
        .chain(error["line"].as_u64())
        .map(|line| (code, line))
        .collect();
    assert_eq!(found, marked, "{error:#}");
    assert!(
        error["file"].as_str().unwrap().ends_with(&case.name()),
        "{error:#}"
    );
    for part in ["kernel `k`", "block (", "thread ("]
        .into_iter()
        .chain(case.values("says"))
    {
        assert!(message.contains(part), "no `{part}` in {error:#}");
    }
}

fn race_flag() {
    let project = project_of(&Case::read(&folder().join("planted/race-across-warps.cu")).unwrap());
    project.report("run", 0);
    assert_eq!(
        column(
            &project.report("launch kpipe-out --check races", 1),
            "diagnostics",
            "code"
        ),
        ["race"]
    );
    for command in ["run", "launch kpipe-out"] {
        let report = project.report(&format!("{command} --check races --device cuda"), 2);
        assert!(
            column(&report, "diagnostics", "message")[0].contains("--check races"),
            "{report:#}"
        );
    }
}

fn step_limit_flag() {
    let project = project_of(&Case::read(&folder().join("sound/spin-lock.cu")).unwrap());
    for command in ["run", "launch kpipe-out"] {
        let report = project.report(&format!("{command} --step-limit 50"), 1);
        assert_eq!(column(&report, "diagnostics", "code"), ["step-limit"]);
        project.report(&format!("{command} --step-limit 5000000000"), 0);
    }
}
