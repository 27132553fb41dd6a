//! `kpipe launch`, and the folder that it runs.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use crate::project::{KPIPE, Project, column, finish, report, text};

fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = [folder.to_owned(), folder.join("inputs")]
        .into_iter()
        .flat_map(|it| it.read_dir().unwrap());
    let files = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file());
    files
        .map(|path| {
            (
                path.strip_prefix(folder).unwrap().to_owned(),
                fs::read(path).unwrap(),
            )
        })
        .collect()
}

#[test]
fn a_moved_folder_runs_with_kpipe_alone() {
    let (project, elsewhere) = (Project::saxpy(), Project::empty());
    project.report("build", 0);
    fs::rename(project.path("kpipe-out"), elsewhere.path("moved")).unwrap();
    drop(project);

    // Copied by another process: a file that this one has open for writing can't be run.
    finish(elsewhere.command("cp", "").args([KPIPE, "kpipe"]), 0);
    let launched = report(
        elsewhere
            .command(elsewhere.path("kpipe"), "launch moved")
            .env_clear(),
        0,
    );
    assert_eq!(
        column(&launched, "launches", "status"),
        ["passed", "passed"]
    );
    assert!(elsewhere.path("results/y.npy").exists());

    let failed = report(&mut elsewhere.command(elsewhere.path("kpipe"), "doctor"), 3);
    assert!(
        failed["tools"]
            .as_array()
            .unwrap()
            .iter()
            .any(|tool| tool["name"] == "llvm" && tool["found"] == false)
    );
}

#[test]
fn kpipe_links_no_llvm() {
    let libraries =
        text(&finish(Project::empty().command("ldd", "").arg(KPIPE), 0).stdout).to_lowercase();
    assert!(
        libraries.contains("libc.so")
            && !libraries.contains("llvm")
            && !libraries.contains("clang")
    );
}

#[test]
fn the_same_pipeline_gives_the_same_bytes_anywhere() {
    let (first, second) = (Project::saxpy(), Project::saxpy());
    first.report("run -j 1 --no-cache", 0);
    second.report("run -j 3", 0);
    second.report("run -j 3", 0);
    let built = files(&first.path("kpipe-out"));
    assert_eq!(built.len(), 9, "{:?}", built.keys());
    assert!(built == files(&second.path("kpipe-out")));
}

#[test]
fn launch_saves_only_below_the_current_folder() {
    let project = Project::saxpy();
    project.edit("pipeline.toml", "results/y.npy", "../above/y.bin");
    project.report("build", 0);
    project.write("here/notes.txt", "");
    report(
        project
            .kpipe("launch ../kpipe-out")
            .current_dir(project.path("here")),
        0,
    );
    assert_eq!(
        project.read("here/y.bin"),
        [-12f32, -14.0, -16.0, -18.0].map(f32::to_le_bytes).concat()
    );
    assert!(!project.path("above").exists());

    project.edit("pipeline.toml", "name = ", "save.x = \"y.bin\"\nname = ");
    project.report("build", 0);
    assert!(
        column(
            &project.report("launch kpipe-out", 2),
            "diagnostics",
            "message"
        )[0]
        .contains("both be saved")
    );
}

#[test]
fn building_into_the_project_loses_nothing() {
    let project = Project::saxpy();
    project.write("inputs/notes.txt", "mine");
    let before = files(&project.path(""));
    project.report("build --out .", 0);
    project.report("build --out . --kernel negate", 0);
    let after = files(&project.path(""));
    assert!(
        before
            .iter()
            .all(|(file, bytes)| after.get(file) == Some(bytes))
    );
    assert!(!project.path("kernels.saxpy.sm_90.ptx").exists());
}

#[test]
fn a_write_that_fails_keeps_the_last_good_build() {
    let project = Project::saxpy();
    project.report("build", 0);
    let good = files(&project.path("kpipe-out"));

    // A limit on file size stands for a full disk: the copy of this input can't be written.
    project.write("large.bin", &"x".repeat(8 << 20));
    project.edit(
        "pipeline.toml",
        "[buffer.x]",
        "[buffer.large]\ntype = \"u8\"\nfile = \"large.bin\"\n[buffer.x]",
    );
    let script = r#"trap "" XFSZ; ulimit -f 4096; exec "$0" build "$@""#;
    let failed = report(project.command("bash", "-c").args([script, KPIPE]), 2);
    assert_eq!(column(&failed, "diagnostics", "code"), ["write-failed"]);
    assert!(
        good == files(&project.path("kpipe-out"))
            && !project.path("kpipe-out/.kpipe-staging").exists()
    );
}

#[test]
fn only_a_whole_built_folder_is_launched() {
    let project = Project::saxpy();
    project.report("compile kernels.cl --out compiled", 0);
    project.report("build --out cut", 0);
    fs::remove_file(project.path("cut/inputs/x.npy")).unwrap();
    for folder in [".", "nowhere", "pipeline.toml", "compiled", "cut"] {
        assert_eq!(
            column(
                &project.report(&format!("launch {folder}"), 2),
                "diagnostics",
                "code"
            ),
            ["built-folder"]
        );
    }
}

#[test]
fn a_build_that_makes_nothing_keeps_the_old_code_but_not_its_report() {
    let project = Project::saxpy();
    project.report("build", 0);
    project.edit("types.h", "float", "flaot");
    project.report("build", 1);
    assert!(text(&project.read("kpipe-out/report.json")).contains("flaot"));
    let launched = project.report("launch kpipe-out", 0);
    assert_eq!(
        column(&launched, "launches", "status"),
        ["passed", "passed"]
    );
    assert_eq!(column(&launched, "diagnostics", "code"), ["stale-build"]);
}

#[test]
fn launch_says_when_the_last_build_stopped_at_its_pipeline_file() {
    let project = Project::saxpy();
    let warnings = || {
        column(
            &project.report("launch kpipe-out", 0),
            "diagnostics",
            "code",
        )
        .join(" ")
    };
    for (right, wrong) in [("grid", "gird"), ("\"negate\"", "\"negated\"")] {
        project.report("build", 0);
        assert_eq!(warnings(), "");
        project.edit("pipeline.toml", right, wrong);
        project.report("build", 2);
        assert_eq!(warnings(), "stale-build");
        project.edit("pipeline.toml", wrong, right);
    }
}

#[test]
fn a_run_that_ends_after_a_later_build_leaves_that_ones_report() {
    let project = Project::saxpy();
    // The run waits at its `save` until the pipe is read.
    project.edit("pipeline.toml", "results/y.npy", "pipe");
    finish(&mut project.command("mkfifo", "pipe"), 0);
    let mut run = project.kpipe("run").stdout(Stdio::null()).spawn().unwrap();
    while !project.path("kpipe-out/manifest.json").exists() {
        assert!(run.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    project.report("compile kernels.cl --kernel negate", 0);
    let later = project.read("kpipe-out/report.json");
    assert_eq!(project.read("pipe").len(), 16);
    assert!(run.wait().unwrap().success());
    assert!(project.read("kpipe-out/report.json") == later);
}
