use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use crate::project::{KPIPE, Project, finish, report, text};
use crate::{assert_says, fixture, kernel, pipeline, verdicts};

/// Installs that release of NVIDIA's wheel, once.
fn ptxas(release: &str) -> String {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("ptxas-{release}"));
    let program = folder.join("nvidia/cuda_nvcc/bin/ptxas");
    if !program.is_file() {
        let mut pip = Command::new("python3");
        pip.args([
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-deps",
            "--upgrade",
            "--target",
        ])
        .arg(folder);
        finish(pip.arg(format!("nvidia-cuda-nvcc-cu12=={release}")), 0);
    }
    program.display().to_string()
}

fn script(project: &Project, name: &str, body: &str) {
    project.write(name, &format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(project.path(name), fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn a_change_in_sass_between_real_releases_of_ptxas() {
    let project = fixture("scan");
    let releases = ["12.4.131", "12.8.93"];
    for release in releases {
        let mut build = project.kpipe(&format!("build --out {release}"));
        report(
            build
                .env("KPIPE_PTXAS", ptxas(release))
                .env("KPIPE_PTX_VERSION", "8.4"),
            0,
        );
    }
    let scan = &project.report("diff 12.4.131 12.8.93", 0)["diff"][0];
    assert!(scan["ptx_diff"].is_null());
    let [old, new] = ["old", "new"].map(|side| scan[side]["instructions"].as_u64().unwrap());
    assert_ne!(old, new);

    // Whichever release has more is the bad one. Each wrapper keeps the PTX that it is given.
    let [good, bad] = if old < new {
        releases
    } else {
        [releases[1], releases[0]]
    };
    for (name, release) in [("a", good), ("b", good), ("c", bad), ("d", bad)] {
        let keep = r#"for word; do [ "$word" = -o ] && cat "$input" >"$0.ptx"; input=$word; done"#;
        script(
            &project,
            name,
            &format!("{keep}\nexec '{}' \"$@\"", ptxas(release)),
        );
    }
    let tools = "--tool ptxas=./a --tool ptxas=./b --tool ptxas=./c --tool ptxas=./d";
    let found = project.report(
        &format!(
            "bisect tools {tools} --metric instructions --limit {}",
            old.min(new)
        ),
        0,
    );
    assert_eq!(
        (&found["culprit"]["tool"], &found["culprit"]["version"]),
        (&"./c".into(), &bad.into())
    );
    let ptx = text(&project.read("a.ptx"));
    assert!(
        ptx.contains(".version 8.4")
            && ["b.ptx", "c.ptx", "d.ptx"]
                .iter()
                .all(|file| text(&project.read(file)) == ptx)
    );
}

#[test]
fn the_first_bad_build_of_kpipe() {
    let project = Project::empty();
    project.write("k.cl", &kernel("k", "x[0] -= x[1];"));
    project.write("pipeline.toml", &pipeline(&["k"], "[5, 2]"));
    let spoil = "[ \"$1\" = launch ] && sed -i s/sub.s32/add.s32/ \"$3\"/*.ptx";
    for (name, fault) in [("a", ""), ("b", ""), ("c", spoil), ("d", spoil)] {
        script(&project, name, &format!("{fault}\nexec '{KPIPE}' \"$@\""));
    }
    let found = project.report(
        "bisect tools --tool kpipe=a --tool kpipe=b --tool kpipe=c --tool kpipe=d",
        0,
    );
    assert_eq!(found["culprit"]["tool"], "c");

    assert_says(
        &project.report("bisect tools --tool kpipe=a --tool kpipe=b", 2),
        "is not bad",
    );
    assert_says(
        &project.report("bisect tools --tool kpipe=a --tool kpipe=./z", 3),
        "`./z`",
    );
    for wrong in [
        "--tool kpipe=a",
        "--tool kpipe=a --tool ptxas=b",
        "--tool lld=a --tool lld=b",
    ] {
        project.report(&format!("bisect tools {wrong}"), 2);
    }
}

/// Each wrapper stands for a release: one that reads no IR, two that are sound, and one that turns a
/// subtraction into an addition.
#[test]
fn a_program_of_another_llvm_takes_the_place_of_its_stage() {
    let project = Project::empty();
    project.write("k.cl", &kernel("k", "x[0] -= x[1];"));
    project.write("pipeline.toml", &pipeline(&["k"], "[5, 2]"));
    for role in ["llc", "opt", "clang"] {
        let tool = format!("{role}-22 \"$@\"");
        let answers = format!("[ \"$1\" = --version ] && exec {tool}\n");
        script(
            &project,
            "old",
            &format!("{answers}echo '<stdin>:1:1: error: expected type' >&2; exit 1"),
        );
        script(&project, "sound", &tool);
        script(
            &project,
            "wrong",
            &format!("{tool} | sed 's/= sub /= add /; s/\\tsub\\./\\tadd./'"),
        );
        let tools =
            ["old", "sound", "sound", "wrong"].map(|name| format!("--tool {role}=./{name}"));
        let found = project.report(&format!("bisect tools {}", tools.join(" ")), 0);
        assert_eq!(found["culprit"]["tool"], "./wrong", "{role}");
        assert_eq!(verdicts(&found), ["skipped", "bad", "good", "good"]);
        let reason = found["bisection"]["steps"][0]["detail"].as_str().unwrap();
        assert!(
            reason.contains("can't read the IR: 1:1: error: expected type"),
            "{reason}"
        );
    }
}
