//! The error text of each pipeline in `testdata/pipelines/refused`.

use crate::project::{Project, finish, testdata, text};

#[test]
fn wrong_pipelines_are_explained() {
    let (folder, scratch) = (testdata("refused"), Project::empty());
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(&folder);
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);

    let files = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<_> = files
        .filter_map(|file| file.strip_suffix(".toml").map(str::to_owned))
        .collect();
    assert!(!names.is_empty());
    for name in names {
        let mut build = scratch.kpipe(&format!("build {name}.toml --out"));
        let output = finish(build.arg(scratch.path("out")).current_dir(&folder), 2);
        settings.bind(|| insta::assert_snapshot!(name, text(&output.stderr)));
        assert!(!scratch.path("out").exists());
    }
}
