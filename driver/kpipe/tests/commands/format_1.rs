//! What users stored with format 1 must open in every later release. Never refresh `testdata/pipelines/format-1`.

use kpipe_formats::report::Report;

use crate::project::{Project, column, finish, report, testdata};

fn stored() -> Project {
    let project = Project::empty();
    finish(
        project
            .command("cp", "-R")
            .arg(testdata("format-1/."))
            .arg("."),
        0,
    );
    project
}

#[test]
fn its_pipeline_file_runs() {
    assert_eq!(
        column(&stored().report("run", 0), "launches", "status"),
        ["passed"; 3]
    );
}

#[test]
fn its_built_folder_launches() {
    let launched = report(&mut stored().kpipe("launch built --deny-warnings"), 0);
    assert_eq!(column(&launched, "launches", "status"), ["passed"; 3]);
}

#[test]
fn its_report_is_read_whole() {
    let bytes = stored().read("built/report.json");
    let read: Report = serde_json::from_slice(&bytes).unwrap();
    assert_eq!(
        serde_json::to_value(read).unwrap(),
        serde_json::from_slice::<serde_json::Value>(&bytes).unwrap()
    );
}
