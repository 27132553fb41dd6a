use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::project::{KPIPE, Project, finish, text};

fn copy_of(folder: &str) -> Project {
    let project = Project::empty();
    for entry in fs::read_dir(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("../../testdata")
            .join(folder),
    )
    .unwrap()
    .flatten()
    {
        if entry.path().is_file() {
            fs::copy(entry.path(), project.path(entry.file_name())).unwrap();
        }
    }
    project
}

#[test]
fn the_output_is_the_same_whatever_the_jobs_the_folder_and_the_cache() {
    let files = |project: &Project, flags: &str| -> BTreeMap<_, _> {
        project.write("many.cu", &kpipe_bench::workload::cuda_kernels(6));
        project.report(&format!("compile many.cu scale.cu fill.cl {flags}"), 0);
        let entries = fs::read_dir(project.path("kpipe-out")).unwrap().flatten();
        entries
            .map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap()))
            .collect()
    };
    for flags in ["", "-lineinfo"] {
        let (here, there) = (copy_of("ninja"), copy_of("ninja"));
        let first = files(&here, &format!("{flags} -j 1"));
        assert_eq!(first.len(), 2 * 8 + 2);
        assert!(first == files(&there, &format!("{flags} -j 3")) && first == files(&there, flags));
    }
}

#[test]
fn ninja_rebuilds_what_a_header_touches() {
    let project = copy_of("ninja");
    let path = format!(
        "{}:{}",
        Path::new(KPIPE).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let built = || {
        let log = text(&finish(project.command("ninja", "").env("PATH", &path), 0).stdout);
        ["scale.cu", "fill.cl"].map(|file| log.contains(&format!("kpipe {file}")))
    };
    assert_eq!([built(), built()], [[true, true], [false, false]]);
    project.write("factor.h", "#define FACTOR 77\n");
    assert_eq!([built(), built()], [[true, false], [false, false]]);
    assert!(text(&project.read("scale/scale.scale.sm_90.ptx")).contains(", 77;"));
}
