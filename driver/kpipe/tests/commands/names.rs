//! Odd names of files: in a depfile, in a pipeline file, and not in UTF-8.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, SystemTime};

use crate::project::{Project, column, finish, report, text};

const KERNEL: &str = "#include <v.h>\nkernel void k(global int *o) { *o = V; }\n";

#[test]
fn make_sees_a_change_to_a_header_in_any_folder_that_the_depfile_takes() {
    let project = Project::empty();
    project.write(
        "Makefile",
        "out/manifest.json:\n\t@echo rebuild\ninclude k.d\n",
    );
    let folders = [
        "block=16",
        "a b",
        "c#$d:e",
        "50%",
        "it's (mine)",
        "f\\g",
        "~",
        "h[1]",
    ];
    for (source, folder) in ["k.cl", "tile=4.cl"].into_iter().cycle().zip(folders) {
        project.write(source, KERNEL);
        let header = format!("{folder}/v.h");
        project.write(&header, "#define V 1\n");
        let mut compile = project.kpipe("compile --out out --depfile k.d -I");
        report(compile.args([folder, source]), 0);
        finish(project.command("make", "-q").env_remove("MAKEFLAGS"), 0);

        let header = File::open(project.path(header)).unwrap();
        header
            .set_modified(SystemTime::now() + Duration::from_secs(60))
            .unwrap();
        let said = finish(project.command("make", "").env_remove("MAKEFLAGS"), 0);
        assert!(text(&said.stdout).contains("rebuild"), "{folder}");
    }
}

#[test]
fn a_name_that_no_depfile_can_hold_is_refused() {
    let project = Project::empty();
    project.write("k.cl", KERNEL);
    for folder in ["a;echo recipe", "a|b", "a\tb"] {
        project.write(&format!("{folder}/v.h"), "#define V 1\n");
        let refused = report(
            project.kpipe("compile k.cl --depfile k.d -I").arg(folder),
            2,
        );
        assert!(column(&refused, "diagnostics", "message")[0].contains(folder));
        assert!(!project.path("k.d").exists());
    }
}

#[test]
fn a_name_that_is_not_utf_8_is_passed_over_or_refused_as_such() {
    let project = Project::saxpy();
    fs::write(project.path(OsStr::from_bytes(b"caf\xe9.txt")), "").unwrap();
    project.report("build", 0);

    let source = OsStr::from_bytes(b"caf\xe9.cl");
    fs::write(project.path(source), "").unwrap();
    let refusals = [
        project.report("build", 2),
        report(project.kpipe("compile").arg(source), 2),
        report(project.kpipe("compile kernels.cl -I").arg(source), 2),
        report(
            project
                .kpipe("compile kernels.cl")
                .arg(OsStr::from_bytes(b"-DA=\xe9")),
            2,
        ),
    ];
    for refusal in refusals {
        assert!(
            column(&refusal, "diagnostics", "message")[0].contains("not UTF-8"),
            "{refusal:#}"
        );
    }
}

#[test]
fn a_windows_path_is_told_to_use_slashes() {
    for (from, to) in [
        ("\"results/y.npy\"", r#""out\result.bin""#),
        ("\"results/y.npy\"", r"'out\y.npy'"),
        ("\"results/y.npy\"", r#""C:\Users\y.npy""#),
        ("\"x.npy\"", r#""data\new.npy""#),
        ("\"x.npy\"", r#""data\y.npy""#),
        ("\"*.cl\"", r"'kernels\*.cl'"),
        ("\"*.cl\"", "'*.cl'\ninclude = 'lib\\include'"),
    ] {
        let project = Project::saxpy();
        project.edit("pipeline.toml", from, to);
        let refusal = project.report("run", 2);
        assert_eq!(
            column(&refusal, "diagnostics", "help"),
            ["separate folders with `/`"],
            "{to}"
        );
    }
}
