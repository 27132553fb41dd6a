//! The built folder's promises: it can be moved, and writing it loses nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use kpipe_formats::arch::Arch;
use kpipe_formats::built::{BuiltFolder, Contents, Draft};
use kpipe_formats::diagnostic::Failure;
use kpipe_formats::pipeline::Pipeline;
use kpipe_formats::report::Report;
use kpipe_formats::unit::{FailedKernel, Unit};
use serde_json::json;
use tempfile::tempdir;

fn unit(source: &str, kernel: &str) -> Unit {
    let signature = json!({ "name": kernel, "entry": "e", "params": [] });
    let unit =
        json!({ "source": source, "arch": "sm_80", "kernels": [{ "signature": signature }] });
    let mut unit: Unit = serde_json::from_value(unit).unwrap();
    unit.code.ptx = Some(format!("// {source} {kernel}"));
    unit
}

fn write_all(
    folder: &Path,
    units: &[Unit],
    failed: &[&str],
    pipeline: Option<&Pipeline>,
) -> Result<bool, Failure> {
    let failure = |name: &&str| FailedKernel {
        name: Some((*name).into()),
        source: "k.cl".into(),
        arch: Arch::Sm80,
    };
    let failed: Vec<_> = failed.iter().map(failure).collect();
    Draft::new(&Contents {
        units,
        failed: &failed,
        left_out: &[],
        pipeline,
    })
    .write(folder, &Report::default())
}

fn write(folder: &Path, kernels: &[&str], failed: &[&str]) -> Result<bool, Failure> {
    write_all(
        folder,
        &kernels
            .iter()
            .map(|kernel| unit("k.cl", kernel))
            .collect::<Vec<_>>(),
        failed,
        None,
    )
}

fn files(folder: &Path) -> BTreeMap<String, String> {
    let read = |entry: fs::DirEntry| {
        (
            entry.file_name().into_string().unwrap(),
            fs::read_to_string(entry.path()).unwrap_or_default(),
        )
    };
    fs::read_dir(folder).unwrap().flatten().map(read).collect()
}

fn names(folder: &Path) -> String {
    files(folder).into_keys().collect::<Vec<_>>().join(" ")
}

fn kernels(folder: &Path) -> Vec<String> {
    BuiltFolder::read(folder)
        .unwrap()
        .kernels
        .into_iter()
        .map(|kernel| kernel.name)
        .collect()
}

#[test]
fn a_moved_folder_needs_nothing_else() {
    let (project, elsewhere) = (tempdir().unwrap(), tempdir().unwrap());
    let text = "source = [{ path = 'k.cl' }]\n\
                buffer.a = { type = 'u8', file = 'x.bin' }\n\
                buffer.b = { type = 'u8', file = '../x.bin' }";
    fs::create_dir(project.path().join("sub")).unwrap();
    for (file, text) in [
        ("sub/p.toml", text),
        ("sub/k.cl", ""),
        ("sub/x.bin", "near"),
        ("x.bin", "far"),
    ] {
        fs::write(project.path().join(file), text).unwrap();
    }
    let pipeline = Pipeline::read(&project.path().join("sub/p.toml")).unwrap();
    let units = [unit("k.cl", "k")];
    write_all(&project.path().join("out"), &units, &[], Some(&pipeline)).unwrap();
    fs::rename(project.path().join("out"), elsewhere.path().join("moved")).unwrap();
    drop(project);

    let built = BuiltFolder::read(&elsewhere.path().join("moved")).unwrap();
    assert_eq!((&built.units[..], built.warnings.len()), (&units[..], 0));
    let buffers: Vec<_> = built
        .plan
        .unwrap()
        .buffers
        .into_iter()
        .map(|buffer| buffer.bytes.to_vec().unwrap())
        .collect();
    assert_eq!(buffers, [&b"near"[..], b"far"]);
}

#[test]
fn any_name_gets_a_plain_file_of_its_own() {
    let out = tempdir().unwrap();
    let units = [
        unit("a/k.cu", "ns::sum<float, 4>"),
        unit("b/k.cu", "Ns::sum<float*, 4>"),
        unit("../-rf.cl", "../../x"),
        unit("ядро.cl", "$()"),
    ];
    write_all(out.path(), &units, &[], None).unwrap();
    assert_eq!(
        names(out.path()),
        "k.Ns_sum_float_4-2.sm_80.ptx k.ns_sum_float_4.sm_80.ptx manifest.json report.json rf.x.sm_80.ptx \
         ядро._.sm_80.ptx"
    );
    assert_eq!(BuiltFolder::read(out.path()).unwrap().units, units);
    assert_eq!(write(out.path(), &[&"é".repeat(500)], &[]), Ok(true));
}

#[test]
fn only_kpipes_own_stale_files_are_removed() {
    let out = tempdir().unwrap();
    write(out.path(), &["stale", "edited"], &[]).unwrap();
    fs::write(out.path().join("k.edited.sm_80.ptx"), "mine now").unwrap();
    fs::write(out.path().join("k.mine.sm_80.ptx"), "mine").unwrap();
    assert_eq!(
        BuiltFolder::read(out.path()).unwrap().warnings[0].code,
        "changed-file"
    );
    write(out.path(), &["new"], &[]).unwrap();
    assert_eq!(
        names(out.path()),
        "k.edited.sm_80.ptx k.mine.sm_80.ptx k.new.sm_80.ptx manifest.json report.json"
    );
}

#[test]
fn a_file_of_the_users_is_never_overwritten() {
    for file in ["manifest.json", "report.json", "k.a.sm_80.ptx"] {
        let out = tempdir().unwrap();
        fs::write(out.path().join(file), "{}").unwrap();
        let failure = write(out.path(), &["a"], &[]).unwrap_err();
        assert!(failure.diagnostics[0].message.contains(file), "{failure:?}");
        assert_eq!(
            files(out.path()),
            [(file.to_owned(), "{}".to_owned())].into()
        );
    }
}

#[test]
fn a_failure_keeps_the_last_good_output() {
    let out = tempdir().unwrap();
    write(out.path(), &["a", "b"], &[]).unwrap();
    let good = files(out.path());
    assert_eq!(write(out.path(), &[], &["a", "b"]), Ok(false));
    assert_eq!(files(out.path()), good);

    write(out.path(), &["a"], &["b"]).unwrap();
    assert!(out.path().join("k.b.sm_80.ptx").exists());
    assert_eq!(
        BuiltFolder::read(out.path()).unwrap().units,
        [unit("k.cl", "a")]
    );
    write(out.path(), &["a"], &[]).unwrap();
    assert!(!out.path().join("k.b.sm_80.ptx").exists());
}

#[test]
fn an_interrupted_write_leaves_the_old_build_or_the_new() {
    let out = tempdir().unwrap();
    let staging = out.path().join(".kpipe-staging");
    write(out.path(), &["old"], &[]).unwrap();

    write(&staging, &["x", "y"], &[]).unwrap();
    fs::write(staging.join("manifest.json"), "{ \"kpipe_format\": 1, \"kp").unwrap();
    assert_eq!(kernels(out.path()), ["old"]);
    write(out.path(), &["old"], &[]).unwrap();

    write(&staging, &["x", "y"], &[]).unwrap();
    fs::rename(
        staging.join("k.x.sm_80.ptx"),
        out.path().join("k.x.sm_80.ptx"),
    )
    .unwrap();
    assert_eq!(kernels(out.path()), ["x", "y"]);
    assert!(!out.path().join("k.old.sm_80.ptx").exists());
}

#[test]
fn builds_at_once_leave_one_whole_folder() {
    let out = tempdir().unwrap();
    std::thread::scope(|scope| {
        for kernel in ["a", "b", "c", "d", "e", "f", "g", "h"] {
            let folder = out.path();
            scope.spawn(move || write(folder, &[kernel], &[]).unwrap());
        }
    });
    assert_eq!(
        names(out.path()),
        format!(
            "k.{}.sm_80.ptx manifest.json report.json",
            kernels(out.path())[0]
        )
    );
}

#[test]
fn a_manifest_that_cannot_be_trusted_is_refused() {
    let edits = [
        ("\"kpipe_format\": 1", "\"kpipe_format\": 7", "format 7"),
        (
            "\"k.a.sm_80.ptx\"",
            "\"../k.a.sm_80.ptx\"",
            "outside the folder",
        ),
    ];
    for (from, to, reason) in edits {
        let out = tempdir().unwrap();
        write(out.path(), &["a"], &[]).unwrap();
        fs::write(
            out.path().join("manifest.json"),
            files(out.path())["manifest.json"].replace(from, to),
        )
        .unwrap();
        for failure in [
            BuiltFolder::read(out.path()).unwrap_err(),
            write(out.path(), &["b"], &[]).unwrap_err(),
        ] {
            assert!(
                failure.diagnostics[0].message.contains(reason),
                "{failure:?}"
            );
        }
    }
}
