//! `kpipe setup` and `kpipe doctor`.

use std::process::{Command, Stdio};

use kpipe_tools::Toolkit;

use crate::project::{Project, column, finish, report, text};

/// A project whose `python3` stands in for pip. Asked for the toolkit, it logs its call, links the real tools
/// into the target folder, and ends with `ending`.
fn with_pip(ending: &str) -> Project {
    let project = Project::saxpy();
    let script = r#"#!/bin/bash
PATH=/usr/bin:/bin
until [ "$1" = --target ]; do shift; done
[[ $3 == *cuobjdump* ]] && exec install -D /bin/true "$2/nvidia/cu13/bin/cuobjdump"
echo call >> "$0.log"
mkdir -p "$2/nvidia" && ln -s "$REAL_TOOLKIT" "$2/nvidia/cu13"
"#;
    project.write("pip.sh", &[script, ending].concat());
    finish(&mut project.command("install", "-D pip.sh bin/python3"), 0);
    project
}

fn without_tools(project: &Project, args: &str) -> Command {
    let mut command = project.kpipe(args);
    command
        .env("PATH", project.path("bin"))
        .env("KPIPE_DATA_DIR", project.path("data"));
    command
        .env("KPIPE_TOOLKIT", "wheels")
        .env_remove("KPIPE_PTXAS");
    command.env("REAL_TOOLKIT", Toolkit::find().unwrap().root);
    command
}

fn pip_calls(project: &Project) -> usize {
    text(&project.read("bin/python3.log")).lines().count()
}

#[test]
fn missing_tools_are_fetched_once_however_many_ask() {
    let project = with_pip("");
    for command in ["doctor", "build"] {
        let failed = report(&mut without_tools(&project, command), 3);
        assert!(column(&failed, "diagnostics", "help")[0].contains("kpipe setup"));
    }
    let start = |_| {
        without_tools(&project, "setup")
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut setup in [1, 2, 3, 4].map(start) {
        assert!(setup.wait().unwrap().success());
    }
    report(&mut without_tools(&project, "setup"), 0);
    assert_eq!(pip_calls(&project), 1);
    report(&mut without_tools(&project, "build"), 0);
}

#[test]
fn a_failed_setup_shows_pips_words_and_leaves_nothing() {
    let project = with_pip("echo 'no route to the index' >&2; exit 1");
    assert_eq!(
        report(&mut without_tools(&project, "setup"), 3)["diagnostics"][0]["notes"][0],
        "no route to the index"
    );
    assert_eq!(project.path("data").read_dir().unwrap().count(), 0);
}

#[test]
fn a_killed_setup_does_not_pass_for_a_toolkit() {
    let project = with_pip(r#"[ "$(wc -l < "$0.log")" = 2 ] || kill -KILL "$PPID""#);
    assert_eq!(
        without_tools(&project, "setup")
            .output()
            .unwrap()
            .status
            .code(),
        None
    );
    report(&mut without_tools(&project, "doctor"), 3);
    report(&mut without_tools(&project, "setup"), 0);
    assert_eq!(pip_calls(&project), 2);
    let toolkit_and_cuobjdump = 2;
    let left = project.path("data").read_dir().unwrap().count();
    assert_eq!(left, toolkit_and_cuobjdump);
}

#[test]
fn doctor_says_where_each_tool_came_from() {
    let (project, toolkit) = (Project::empty(), Toolkit::find().unwrap());
    let found = report(
        project
            .kpipe("doctor")
            .env_remove("KPIPE_TOOLKIT")
            .env("CUDA_HOME", &toolkit.root),
        0,
    );
    assert_eq!(
        column(&found, "tools", "name"),
        [
            "kpipe",
            "llvm",
            "libclc",
            "ptxas",
            "libdevice",
            "cuda-headers",
            "gpu"
        ]
    );
    assert!(column(&found, "tools", "version")[1].starts_with("22."));
    assert_eq!(column(&found, "tools", "detail")[4], "from CUDA_HOME");

    let failed = report(project.kpipe("doctor").env("KPIPE_PTXAS", "./absent"), 3);
    assert!(column(&failed, "diagnostics", "message")[0].contains("KPIPE_PTXAS"));
}
