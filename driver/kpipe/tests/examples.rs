//! Runs each folder of `testdata/examples` on the simulator.

#[allow(dead_code, reason = "shared with the other tests")]
#[path = "commands/project.rs"]
mod project;

use std::fs;
use std::path::Path;

use project::{Project, column, text};

/// A scratch copy of each example.
fn examples() -> Vec<Project> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata/examples");
    let folders = fs::read_dir(root)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir());
    let copy = |folder| {
        let project = Project::empty();
        for file in fs::read_dir(folder)
            .unwrap()
            .flatten()
            .filter(|file| file.path().is_file())
        {
            fs::copy(file.path(), project.path(file.file_name())).unwrap();
        }
        project
    };
    let examples: Vec<_> = folders.map(copy).collect();
    assert!(!examples.is_empty());
    examples
}

#[test]
fn each_example_passes_and_fails_once_an_expected_value_is_changed() {
    for example in examples() {
        let report = example.report("run --deny-warnings", 0);
        let statuses = column(&report, "launches", "status");
        assert!(
            !statuses.is_empty() && statuses.iter().all(|&status| status == "passed"),
            "{report:#}"
        );

        // A 9 goes before the first expected number or, where a file holds those, the first argument's.
        let mut pipeline = text(&example.read("pipeline.toml"));
        let expect = pipeline
            .find("\nexpect.")
            .expect("an example checks its result");
        let is_listed = !pipeline[expect..].contains("file =");
        let list = if is_listed {
            expect
        } else {
            pipeline.find("\nargs").unwrap()
        };
        let digit = pipeline[list..]
            .find(|character: char| character.is_ascii_digit())
            .unwrap();
        pipeline.insert(list + digit, '9');
        example.write("pipeline.toml", &pipeline);

        let report = example.report("run", 1);
        assert_eq!(column(&report, "launches", "status")[0], "failed");
        assert_eq!(column(&report, "diagnostics", "code"), ["wrong-result"]);
        let message = column(&report, "diagnostics", "message")[0];
        assert!(
            !is_listed || (message.contains("[0] got") && message.contains("wanted 9")),
            "{message}"
        );
    }
}
