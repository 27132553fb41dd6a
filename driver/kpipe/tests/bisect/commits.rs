use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use crate::project::{Project, column, finish, report, text};
use crate::{HUNGRY, assert_says, kernel, on_mock_gpu, pipeline, verdicts};

const RIGHT: &str = "x[0] -= x[1];";
const WRONG: &str = "x[0] += x[1];";
const BROKEN: &str = "x[0] -= ;";

fn git(project: &Project, args: &str) -> String {
    let settings = "-c user.name=test -c user.email=test@example.com -c protocol.file.allow=always";
    let mut git = project.command("git", &format!("{settings} {args}"));
    // git breaks ties by hash, so fixed dates give a bisection the same steps every time.
    git.envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "2020-01-01T00:00:00Z")));
    text(&finish(git.env("GIT_CONFIG_GLOBAL", "/dev/null"), 0).stdout)
        .trim()
        .to_owned()
}

/// The pipeline is in the folder `gpu`.
pub fn repository() -> Project {
    let project = Project::empty();
    git(&project, "init -b main");
    project.write(
        "gpu/pipeline.toml",
        &(pipeline(&["k"], "[5, 2]") + "save.x = 'x.bin'\n"),
    );
    project
}

pub fn record(project: &Project) -> String {
    git(project, "add -A");
    git(project, "commit --allow-empty -m step");
    git(project, "rev-parse HEAD")
}

fn commit(project: &Project, body: &str) -> String {
    project.write("gpu/k.cl", &kernel("k", body));
    record(project)
}

fn history(bodies: &[&str]) -> (Project, Vec<String>) {
    let project = repository();
    let commits = bodies.iter().map(|body| commit(&project, body)).collect();
    (project, commits)
}

/// Every file, `.git` included, with its time and size.
fn snapshot(project: &Project) -> String {
    text(
        &finish(
            &mut project.command("find", ". -type f -printf %p:%T@:%s\\n"),
            0,
        )
        .stdout,
    )
}

#[test]
fn a_wrong_result_among_64_commits_with_a_merge_and_broken_builds() {
    let bodies: Vec<_> = (0..40)
        .map(|number| {
            if [31, 32].contains(&number) {
                BROKEN
            } else {
                RIGHT
            }
        })
        .collect();
    let (project, commits) = history(&bodies);
    git(&project, "switch -c side");
    let side: Vec<_> = (0..8)
        .map(|number| commit(&project, if number < 5 { RIGHT } else { WRONG }))
        .collect();
    git(&project, "switch main");
    for number in 0..15 {
        project.write("notes", &number.to_string());
        record(&project);
        if number == 7 {
            git(&project, "merge --no-edit side");
        }
    }
    assert_eq!(git(&project, "rev-list --count HEAD"), "64");
    project.write("notes", "staged");
    git(&project, "add notes");
    project.write("gpu/k.cl", "not yet saved in git");
    let before = snapshot(&project);

    let mut bisect = project.kpipe(&format!(
        "bisect commits gpu --good {} --bad main",
        commits[0]
    ));
    // As under a hook.
    let report = report(
        bisect
            .env("GIT_DIR", project.path(".git"))
            .env("GIT_INDEX_FILE", project.path(".git/index")),
        0,
    );
    assert_eq!(report["culprit"]["commit"], side[5]);
    // The two ends and log2(64). A skipped commit costs itself, and git's next step away from the middle.
    let most = 2 + 6 + 2 * 2;
    assert!(
        verdicts(&report).contains(&"skipped") && verdicts(&report).len() <= most,
        "{report:#}"
    );
    assert_eq!(snapshot(&project), before);
}

#[test]
fn a_rise_in_registers_is_found_beside_a_kernel_that_was_always_over() {
    let project = repository();
    let commits = [RIGHT, RIGHT, BROKEN, RIGHT, HUNGRY, HUNGRY].map(|body| {
        project.write("gpu/k.cl", &(kernel("k", body) + &kernel("big", HUNGRY)));
        record(&project)
    });
    let report = project.report(
        "bisect commits gpu --good HEAD~5 --metric registers --limit 40",
        0,
    );
    assert_eq!(report["culprit"]["commit"], commits[4]);
}

#[test]
fn a_build_failure_is_told_from_other_failures() {
    let (project, commits) = history(&[RIGHT, WRONG, "missing();", RIGHT, BROKEN, BROKEN]);
    assert_eq!(
        project.report("bisect commits gpu --good HEAD~5", 0)["culprit"]["commit"],
        commits[4]
    );
}

#[test]
fn commits_that_hide_the_culprit_give_a_range() {
    let (project, commits) = history(&[RIGHT, RIGHT, BROKEN, BROKEN, WRONG, WRONG]);
    let report = project.report("bisect commits gpu --good HEAD~5", 1);
    assert!(report["culprit"].is_null());
    assert_eq!(
        report["bisection"]["suspects"],
        serde_json::json!(commits[2..5])
    );
}

#[test]
fn ends_that_do_not_differ_are_refused() {
    let (project, _) = history(&[BROKEN, RIGHT, RIGHT, WRONG, WRONG]);
    for (ends, words) in [
        ("--good HEAD~3 --bad HEAD~2", "`--bad HEAD~2` is not bad"),
        ("--good HEAD~1", "`--good HEAD~1` is not good"),
        ("--good HEAD~4", "`--good HEAD~4` is not good"),
        ("--good HEAD --bad HEAD~3", "older than"),
        ("--good HEAD", "the same commit"),
        ("--good=--all", "`--good --all` names no commit"),
    ] {
        assert_says(
            &project.report(&format!("bisect commits gpu {ends}"), 2),
            words,
        );
    }
}

#[test]
fn a_new_pipeline_file_tests_old_commits_and_their_submodules() {
    let project = repository();
    project.write(".gitignore", "pipeline.toml");
    git(&project, "init -b main gpu/lib");
    project.write(
        ".gitmodules",
        "[submodule \"lib\"]\npath = gpu/lib\nurl = ./lib\n",
    );
    let commits = [RIGHT, RIGHT, WRONG, WRONG].map(|body| {
        project.write("gpu/lib/body.h", body);
        git(&project, "-C gpu/lib add -A");
        git(&project, "-C gpu/lib commit --allow-empty -m step");
        commit(&project, "\n#include \"lib/body.h\"\n")
    });
    let culprit = &project.report("bisect commits gpu --good HEAD~3", 0)["culprit"];
    assert_eq!(culprit["commit"], commits[2]);
    assert_eq!(culprit["from_work_tree"], "gpu/pipeline.toml");
}

#[test]
fn time_is_measured_at_each_commit() {
    let project = repository();
    project.write("gpu/pipeline.toml", "[[source]]\npath = 'k.cl'\n");
    commit(&project, RIGHT);
    project.write("gpu/pipeline.toml", &pipeline(&["k"], "[5, 2]"));
    record(&project);
    let mut bisect = on_mock_gpu(
        &project,
        "bisect commits gpu --good HEAD~ --metric time --limit 2",
    );
    assert_says(
        &report(&mut bisect, 2),
        "is not bad: launch `k` takes 1.0000 to 1.0000 ms",
    );
}

const ENDLESS: &str = "while (((volatile global int *)x)[1]) {}";

#[test]
fn a_step_ends_at_its_time_limit() {
    let (project, _) = history(&[ENDLESS, ENDLESS]);
    let report = project.report(
        "bisect commits gpu --good HEAD~ --timeout 1 --step-limit 999999999999",
        2,
    );
    assert!(column(&report, "diagnostics", "message")[0].contains("longer than the limit of 1 s"));
}

#[test]
fn ctrl_c_leaves_nothing_behind() {
    let ((project, _), scratch) = (history(&[RIGHT, ENDLESS]), tempfile::tempdir().unwrap());
    let before = snapshot(&project);
    let mut bisect = project.kpipe("bisect commits gpu --good HEAD~ --step-limit 999999999999");
    let mut bisect = bisect
        .env("TMPDIR", scratch.path())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let folders = || fs::read_dir(scratch.path()).unwrap().flatten();
    while !folders().any(|folder| folder.path().join("built/manifest.json").exists()) {
        assert!(bisect.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    finish(
        project
            .command("sh", "-c")
            .arg(format!("kill -INT {}", bisect.id())),
        0,
    );
    assert_eq!(bisect.wait().unwrap().signal(), Some(2));
    assert_eq!((folders().count(), snapshot(&project)), (0, before));
}

/// `make.sh` writes the kernel from `body`, and counts its runs in a file that git ignores.
fn generated_history(bodies: &[&str]) -> (Project, Vec<String>) {
    let project = repository();
    project.write(".gitignore", "k.cl\nruns");
    let script = "echo >> runs; if grep -q = body; then echo \"kernel void k(global int *x) { $(cat body) }\" > gpu/k.cl
        else echo no body; exit 1; fi";
    project.write("make.sh", script);
    let commit = |body: &&str| {
        project.write("body", body);
        record(&project)
    };
    let commits = bodies.iter().map(commit).collect();
    (project, commits)
}

#[test]
fn a_generator_is_run_at_each_commit_and_its_failures_are_skipped() {
    let (project, commits) = generated_history(&[RIGHT, RIGHT, "", "", RIGHT, WRONG, WRONG]);
    let mut bisect = project.kpipe("bisect commits gpu --good HEAD~6 --build");
    let found = report(bisect.arg("sh make.sh"), 0);
    assert_eq!(found["culprit"]["commit"], commits[5]);
    assert!(
        column(&found["bisection"], "steps", "detail").contains(&"`--build` exits with 1: no body")
    );
    assert!(!project.path("gpu/k.cl").exists());
}

#[test]
fn a_test_alone_judges_and_what_was_built_stays() {
    let (project, commits) = generated_history(&[RIGHT, RIGHT, BROKEN, RIGHT, WRONG, WRONG]);
    let bisect = |test: &str, status| {
        let mut bisect = project.kpipe("bisect commits --good HEAD~5");
        report(
            bisect.args(["--build", "sh make.sh", "--test", test]),
            status,
        )
    };
    let found = bisect(
        "grep -q '= ;' body && exit 125; wc -l < runs; ! grep -q += gpu/k.cl",
        0,
    );
    assert_eq!(found["culprit"]["commit"], commits[4]);
    let details = column(&found["bisection"], "steps", "detail");
    assert_eq!(
        details[..2],
        ["`--test` exits with 1: 1", "`--test` exits with 0: 2"]
    );
    assert_says(&bisect("true", 2), "is not bad");
    assert_says(&bisect("exit 130", 2), "exits with 130");
}
