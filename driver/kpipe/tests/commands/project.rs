//! A scratch copy of `testdata/pipelines/saxpy`, and ways to run kpipe in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub const KPIPE: &str = env!("CARGO_BIN_EXE_kpipe");

pub fn testdata(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../testdata/pipelines")
        .join(folder)
}

pub struct Project {
    folder: TempDir,
    cache: TempDir,
}

impl Project {
    pub fn empty() -> Self {
        let folder = tempfile::Builder::new()
            .prefix("my größe ")
            .tempdir()
            .unwrap();
        Self {
            folder,
            cache: tempfile::tempdir().unwrap(),
        }
    }

    pub fn saxpy() -> Self {
        let project = Self::empty();
        for entry in fs::read_dir(testdata("saxpy"))
            .unwrap()
            .flatten()
            .filter(|entry| entry.path().is_file())
        {
            fs::copy(entry.path(), project.path(entry.file_name())).unwrap();
        }
        project
    }

    pub fn path(&self, file: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(file)
    }

    pub fn read(&self, file: &str) -> Vec<u8> {
        fs::read(self.path(file)).unwrap()
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), text).unwrap();
    }

    pub fn edit(&self, file: &str, from: &str, to: &str) {
        let old = text(&self.read(file));
        assert!(old.contains(from), "{file} has no {from}");
        self.write(file, &old.replace(from, to));
    }

    /// With any GPU hidden, so that the tests mean the same on every machine.
    pub fn command(&self, program: impl AsRef<Path>, args: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .args(args.split_whitespace())
            .current_dir(self.folder.path());
        command
            .env("KPIPE_CACHE_DIR", self.cache.path())
            .env("CUDA_VISIBLE_DEVICES", "");
        command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command
    }

    pub fn kpipe(&self, args: &str) -> Command {
        self.command(KPIPE, args)
    }

    #[track_caller]
    pub fn report(&self, args: &str, status: i32) -> Value {
        report(&mut self.kpipe(args), status)
    }
}

#[track_caller]
pub fn finish(command: &mut Command, status: i32) -> Output {
    let output = command.output().unwrap();
    assert_eq!(
        output.status.code(),
        Some(status),
        "{command:?}\n{}{}",
        text(&output.stdout),
        text(&output.stderr)
    );
    output
}

/// Runs with `--json`, and checks what every report promises.
#[track_caller]
pub fn report(command: &mut Command, status: i32) -> Value {
    let report: Value =
        serde_json::from_slice(&finish(command.arg("--json"), status).stdout).unwrap();
    assert_eq!(
        (&report["schema"], &report["ok"]),
        (&1.into(), &(status == 0).into())
    );
    assert!(
        ["kernels", "launches", "diagnostics"]
            .iter()
            .all(|key| report[key].is_array())
    );
    assert_eq!(
        column(&report, "diagnostics", "severity").contains(&"error"),
        status != 0,
        "{report:#}"
    );
    for code in column(&report, "diagnostics", "code") {
        code.parse::<kpipe_formats::code::Code>().unwrap();
    }
    report
}

/// One field of each object in one of a report's lists.
pub fn column<'a>(report: &'a Value, list: &str, field: &str) -> Vec<&'a str> {
    report[list]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row[field].as_str().unwrap_or_default())
        .collect()
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
