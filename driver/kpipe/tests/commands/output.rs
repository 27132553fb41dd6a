//! What every command promises of its output.

use std::fs::File;
use std::io;

use crate::project::{Project, column, finish, text};

#[test]
fn a_wrong_command_line_gets_a_report_too() {
    let project = Project::empty();
    let lines = [
        ("", "subcommand"),
        ("rnu", "rnu"),
        ("run --bogus", "--bogus"),
        ("run --arch sm_1", "sm_1"),
        ("run -j 0", "0"),
        ("compile", "<FILE>"),
        ("run", "pipeline.toml"),
        ("run k.cl", "k.cl"),
    ];
    for (args, culprit) in lines {
        assert!(
            column(&project.report(args, 2), "diagnostics", "message")[0].contains(culprit),
            "{args}"
        );
        assert!(finish(&mut project.kpipe(args), 2).stdout.is_empty());
    }
    assert!(
        project.report("--version", 0)["output"]
            .as_str()
            .unwrap()
            .starts_with("kpipe ")
    );
}

#[test]
fn colour_appears_only_where_it_is_wanted() {
    let project = Project::empty();
    let is_coloured = |variables: &[&str]| {
        finish(
            project
                .kpipe("run")
                .envs(variables.iter().map(|name| (name, "1"))),
            2,
        )
        .stderr
        .contains(&0x1b)
    };
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&[]) && !is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let project = Project::saxpy();
    project.edit("pipeline.toml", "scale by two", r"a\u001b[2J\nb");
    let output = finish(project.kpipe("run").env("CLICOLOR_FORCE", "1"), 0);
    assert!(text(&output.stdout).contains(r"a\u{1b}[2J\nb"));
}

#[test]
fn a_closed_pipe_changes_neither_the_work_nor_the_status() {
    for args in ["run", "run --json"] {
        let project = Project::saxpy();
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        assert_eq!(
            text(&finish(project.kpipe(args).stdout(writer), 0).stderr),
            ""
        );
        assert!(project.path("results/y.npy").exists());
    }
}

#[test]
fn a_report_that_cannot_be_written_is_a_failure() {
    let output = finish(
        Project::empty()
            .kpipe("--json --version")
            .stdout(File::create("/dev/full").unwrap()),
        2,
    );
    assert!(text(&output.stderr).contains("standard output"));
}
