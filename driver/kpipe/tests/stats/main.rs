//! `kpipe stats` and `kpipe ast`.

mod counts;
#[allow(dead_code, reason = "the tests of other commands use the rest")]
#[path = "../commands/project.rs"]
mod project;
mod tree;

use std::fs;
use std::path::Path;

use project::Project;

/// A scratch copy of a folder of `testdata`.
fn copy_of(folder: &str) -> Project {
    let project = Project::empty();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../testdata")
        .join(folder);
    for entry in fs::read_dir(folder)
        .unwrap()
        .flatten()
        .filter(|entry| entry.path().is_file())
    {
        fs::copy(entry.path(), project.path(entry.file_name())).unwrap();
    }
    project
}
