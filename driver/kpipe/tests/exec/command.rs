//! What the command does for any program.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::exec;
use crate::project::{Project, column, finish, text};

#[test]
fn streams_and_the_exit_status_are_the_programs() {
    let project = Project::empty();
    project.write("input", "typed");
    let mut command = exec("--report report.json", "sh");
    command
        .args(["-c", "cat; echo said >&2; exit 7"])
        .current_dir(project.path(""));
    let output = finish(
        command.stdin(std::fs::File::open(project.path("input")).unwrap()),
        7,
    );
    assert_eq!(
        [text(&output.stdout), text(&output.stderr)],
        ["typed", "said\n"]
    );
    let report: Value = serde_json::from_slice(&project.read("report.json")).unwrap();
    assert_eq!(report["ok"], false);
    assert_eq!(column(&report, "diagnostics", "code"), ["program-failed"]);
}

#[test]
fn a_program_that_is_not_there_is_a_wrong_command_line() {
    let told = text(&finish(&mut exec("", "./no-such-program"), 2).stderr);
    assert!(told.contains("can't run `./no-such-program`"), "{told}");
}

#[test]
fn a_signal_reaches_the_program_and_the_folder_is_removed() {
    let mut command = exec("", "sh");
    command.args(["-c", "echo $KPIPE_EXEC; exec sleep 100"]);
    let mut kpipe = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let folder = BufReader::new(kpipe.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    assert!(std::fs::exists(&folder).unwrap());
    finish(
        Command::new("sh")
            .arg("-c")
            .arg(format!("kill {}", kpipe.id())),
        0,
    );
    assert_eq!(kpipe.wait().unwrap().code(), Some(128 + 15));
    assert!(!std::fs::exists(&folder).unwrap());
}
