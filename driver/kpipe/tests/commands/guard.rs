//! No output replaces an input, and a write leaves nothing behind.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::project::{Project, column, finish, text};

#[track_caller]
fn assert_spares(project: &Project, args: &str, file: &str) {
    let before = project.read(file);
    let report = project.report(args, 2);
    let codes = column(&report, "diagnostics", "code");
    assert!(codes.contains(&"overwrites-input"), "{args}: {report:#}");
    assert!(project.read(file) == before, "{args}");
}

/// Its header and its data file have names that tell nothing.
fn with_odd_inputs() -> Project {
    let project = Project::saxpy();
    project.write("table", "#define UNUSED 1\n");
    project.edit("types.h", "typedef", "#include \"table\"\ntypedef");
    project.write("weights", "\0\0\0\0");
    project.edit(
        "pipeline.toml",
        "[buffer.x]",
        "[buffer.w]\ntype = 'f32'\nfile = 'weights'\n[buffer.x]",
    );
    project
}

#[test]
fn no_flag_replaces_what_the_command_reads() {
    let project = with_odd_inputs();
    project.report("build", 0);
    for flag in [
        "run --junit",
        "build --trace",
        "bench --runs 1 --save-baseline",
        "stats . --junit",
    ] {
        for file in ["pipeline.toml", "kernels.cl", "table", "weights"] {
            assert_spares(&project, &format!("{flag} {file}"), file);
        }
    }
    assert_spares(
        &project,
        "compile kernels.cl --out other --depfile table",
        "table",
    );
    let manifest = "kpipe-out/manifest.json";
    for flag in [
        "build --trace",
        "run --junit",
        "launch kpipe-out --junit",
        "diff kpipe-out kpipe-out --markdown",
    ] {
        assert_spares(&project, &format!("{flag} {manifest}"), manifest);
    }
    project.edit("pipeline.toml", "grid", "gird");
    assert_spares(&project, "run --junit weights", "weights");
}

#[test]
fn no_spelling_gets_round_the_guard() {
    let project = with_odd_inputs();
    symlink("table", project.path("soft.xml")).unwrap();
    symlink(".", project.path("here")).unwrap();
    fs::hard_link(project.path("table"), project.path("hard.xml")).unwrap();
    for spelling in ["soft.xml", "hard.xml", "here/./table", "new/../table"] {
        assert_spares(&project, &format!("build --junit {spelling}"), "table");
    }
}

#[test]
fn a_report_spares_what_is_plainly_a_source_or_a_pipeline() {
    let project = Project::saxpy();
    project.write("other.CU", "");
    project.write("nightly", "[[source]]\npath = 'other.CU'\n");
    symlink("other.CU", project.path("link")).unwrap();
    for file in ["other.CU", "nightly", "link", "x.npy"] {
        assert_spares(
            &project,
            &format!("compile kernels.cl --depfile {file}"),
            file,
        );
    }
    project.write("old.xml", "an earlier report");
    project.report("compile kernels.cl --junit old.xml", 0);
    assert!(text(&project.read("old.xml")).contains("<testsuite"));
}

#[test]
fn two_outputs_do_not_share_a_file() {
    let project = Project::saxpy();
    project.report("build --trace both --junit both", 2);
    assert!(text(&project.read("both")).contains("traceEvents"));
}

#[test]
fn a_save_replaces_no_input_but_its_own_buffers() {
    let project = with_odd_inputs();
    project.edit("pipeline.toml", "results/y.npy", "table");
    assert_spares(&project, "run", "table");

    project.edit("pipeline.toml", "\"table\"", "\"x.npy\"");
    let before = project.read("x.npy");
    project.report("run", 2);
    assert!(project.read("x.npy") == before);

    project.edit("pipeline.toml", "save.y", "save.x");
    project.report("run", 0);
}

#[test]
fn a_build_keeps_its_own_earlier_output_when_that_is_its_source() {
    let project = Project::saxpy();
    project.report("build", 0);
    let ptx = "kpipe-out/kernels.saxpy.sm_90.ptx";
    let before = project.read(ptx);
    project.report(&format!("compile {ptx} --arch sm_90"), 0);
    assert!(project.read(ptx) == before);
}

#[test]
fn a_replaced_file_keeps_its_mode_and_a_link_stays_a_link() {
    let project = Project::saxpy();
    symlink("reports/junit.xml", project.path("latest")).unwrap();
    project.report("run --junit latest", 0);
    let files = [
        "results/y.npy",
        "reports/junit.xml",
        "kpipe-out/report.json",
        "kpipe-out/kernels.negate.sm_90.ptx",
    ];
    for file in files {
        fs::set_permissions(project.path(file), Permissions::from_mode(0o600)).unwrap();
    }
    project.edit("kernels.cl", "*= -1", "*= -2");
    project.report("run --junit latest", 1);
    for file in files {
        let mode = project.path(file).metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600, "{file}");
    }
    assert!(project.path("latest").is_symlink());
}

#[test]
fn a_draft_outlasts_the_next_run_only_while_it_is_in_use() {
    let project = Project::saxpy();
    let files = [
        "results/.kpipe-draft-killed",
        "results/.kpipe-draft-in-use",
        "results/.kpipe-config",
    ];
    files.iter().for_each(|file| project.write(file, "half"));
    let in_use = File::open(project.path(files[1])).unwrap();
    in_use.lock().unwrap();
    project.report("run", 0);
    assert_eq!(
        files.map(|file| project.path(file).exists()),
        [false, true, true]
    );
}

#[test]
fn commands_that_build_nothing_spare_their_headers_too() {
    let project = with_odd_inputs();
    for command in ["ast", "opt --passes verify"] {
        assert_spares(
            &project,
            &format!("{command} kernels.cl --junit table"),
            "table",
        );
    }
}

#[test]
fn a_report_to_standard_output_is_appended_to_a_log() {
    let project = Project::saxpy();
    project.write("log", "earlier\n");
    let log = File::options()
        .append(true)
        .open(project.path("log"))
        .unwrap();
    finish(project.kpipe("build --junit /dev/stdout").stdout(log), 0);
    let log = text(&project.read("log"));
    assert!(
        log.starts_with("earlier\n") && log.contains("<testsuite"),
        "{log}"
    );
}
