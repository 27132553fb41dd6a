//! Writes a built folder, touching no file but kpipe's own.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use serde::Serialize;

use super::commit::Locked;
use super::manifest::{FORMAT, Manifest, StoredPipeline, StoredUnit, hash_file};
use super::names::Names;
use super::{MANIFEST, REPORT};
use crate::diagnostic::{Diagnostic, Failure};
use crate::pipeline::{self, Pipeline};
use crate::report::{CodeFiles, KernelReport, Report};
use crate::unit::{Code, FailedKernel, Unit};

pub struct Contents<'a> {
    pub units: &'a [Unit],
    pub failed: &'a [FailedKernel],
    pub left_out: &'a [String],
    pub pipeline: Option<&'a Pipeline>,
}

enum Origin<'a> {
    Bytes(&'a [u8]),
    CopyOf(&'a Path),
}

/// A built folder with its files named, but not yet written.
pub struct Draft<'a> {
    manifest: Manifest,
    files: Vec<(String, Origin<'a>)>,
    kernels: Vec<KernelReport>,
}

impl<'a> Draft<'a> {
    pub fn new(contents: &Contents<'a>) -> Self {
        let mut names = Names::default();
        let mut files = Vec::new();
        let mut add = |name: String, origin| {
            files.push((name.clone(), origin));
            name
        };
        let (mut units, mut kernels) = (Vec::new(), Vec::new());
        for unit in contents.units {
            let stem = names.unit_stem(unit);
            let mut code = |extension, bytes: Option<&'a [u8]>| {
                bytes.map(|bytes| add(format!("{stem}.{extension}"), Origin::Bytes(bytes)))
            };
            let files = CodeFiles {
                ir: code("ll", unit.code.ir.as_deref().map(str::as_bytes)),
                ptx: code("ptx", unit.code.ptx.as_deref().map(str::as_bytes)),
                cubin: code("cubin", unit.code.cubin.as_deref()),
            };
            kernels.extend(
                unit.kernels
                    .iter()
                    .map(|kernel| KernelReport::built(unit, kernel, files.clone())),
            );
            units.push(StoredUnit {
                unit: Unit {
                    code: Code::default(),
                    ..unit.clone()
                },
                files,
            });
        }
        kernels.extend(contents.failed.iter().filter_map(KernelReport::failed));

        let pipeline = contents.pipeline.map(|pipeline| StoredPipeline {
            file: add(
                names.input(pipeline::FILE_NAME),
                Origin::Bytes(pipeline.text.as_bytes()),
            ),
            data: (pipeline.data_files.iter())
                .map(|(written, path)| {
                    (
                        written.clone(),
                        add(names.input(written), Origin::CopyOf(path)),
                    )
                })
                .collect(),
        });
        let manifest = Manifest {
            kpipe_format: FORMAT,
            kpipe_version: env!("CARGO_PKG_VERSION").to_owned(),
            pipeline,
            units,
            failed: contents.failed.to_vec(),
            left_out: contents.left_out.to_vec(),
            files: BTreeMap::new(),
        };
        Self {
            manifest,
            files,
            kernels,
        }
    }

    /// With paths relative to the folder.
    pub fn kernels(&self) -> &[KernelReport] {
        &self.kernels
    }

    /// Returns false, and replaces only the report, where the folder holds kernels and this build made none.
    pub fn write(mut self, folder: &Path, report: &Report) -> Result<bool, Failure> {
        let locked = lock(folder)?;
        let old = Manifest::read(folder).map_err(Failure::usage)?;
        self.refuse_foreign_files(folder, old.as_ref())?;
        if let Some(old) = old.filter(|_| !self.manifest.failed.is_empty()) {
            if self.manifest.units.is_empty() && !old.units.is_empty() {
                drop(locked);
                return replace_report(folder, report).map(|()| false);
            }
            // The last good files of what failed stay on disk, though no unit refers to them.
            self.manifest.files = old.files;
        }
        locked.discard_staged();
        let written = self
            .stage(folder, &locked, report)
            .and_then(|()| locked.commit());
        locked.discard_staged();
        written
            .map(|()| true)
            .map_err(|error| unwritable(folder, &error))
    }

    fn refuse_foreign_files(&self, folder: &Path, old: Option<&Manifest>) -> Result<(), Failure> {
        let is_ours =
            |name: &str| old.is_some_and(|old| name == REPORT || old.files.contains_key(name));
        for name in self
            .files
            .iter()
            .map(|(name, _)| name.as_str())
            .chain([REPORT])
        {
            let path = folder.join(name);
            let blocked_by_parent = path
                .parent()
                .filter(|parent| parent.exists() && !parent.is_dir());
            let taken = path
                .symlink_metadata()
                .is_ok_and(|found| found.is_dir() || !is_ours(name));
            if let Some(obstacle) = blocked_by_parent.or(taken.then_some(&path)) {
                let message = format!(
                    "kpipe did not write `{}`, and will not overwrite it",
                    obstacle.display()
                );
                let help = "move it away, or choose another folder with `--out`";
                return Err(Failure::usage(
                    Diagnostic::error("built-folder", message).help(help),
                ));
            }
        }
        Ok(())
    }

    fn stage(&mut self, folder: &Path, locked: &Locked, report: &Report) -> io::Result<()> {
        for (name, origin) in &self.files {
            // Replacing a file costs far more than reading it, and most of a rebuild's are as they were.
            if let Origin::Bytes(bytes) = origin
                && fs::read(folder.join(name)).is_ok_and(|old| old == *bytes)
            {
                self.manifest
                    .files
                    .insert(name.clone(), blake3::hash(bytes).to_string());
                continue;
            }
            let path = locked.stage(name)?;
            match origin {
                Origin::Bytes(bytes) => fs::write(&path, bytes)?,
                Origin::CopyOf(original) => drop(fs::copy(original, &path)?),
            }
            self.manifest.files.insert(name.clone(), hash_file(&path)?);
        }
        stage_report(locked, report)?;
        write_json(&locked.stage(MANIFEST)?, &self.manifest)
    }
}

/// Replaces the report of a built folder, as when its launches have run.
pub fn replace_report(folder: &Path, report: &Report) -> Result<(), Failure> {
    let locked = lock(folder)?;
    let written = stage_report(&locked, report)
        .and_then(|()| fs::rename(locked.stage(REPORT)?, folder.join(REPORT)));
    locked.discard_staged();
    written.map_err(|error| unwritable(folder, &error))
}

fn stage_report(locked: &Locked, report: &Report) -> io::Result<()> {
    // The same build must give the same bytes, whatever was in the cache.
    let mut report = report.clone();
    report
        .kernels
        .iter_mut()
        .for_each(|kernel| kernel.cached = false);
    write_json(&locked.stage(REPORT)?, &report)
}

fn write_json(path: &Path, value: &impl Serialize) -> io::Result<()> {
    fs::write(path, serde_json::to_string_pretty(value)? + "\n")
}

fn lock(folder: &Path) -> Result<Locked<'_>, Failure> {
    fs::create_dir_all(folder)
        .and_then(|()| Locked::acquire(folder))
        .map_err(|error| unwritable(folder, &error))
}

fn unwritable(folder: &Path, error: &io::Error) -> Failure {
    let message = format!(
        "can't write the built folder `{}`: {error}",
        folder.display()
    );
    Failure::usage(
        Diagnostic::error("write-failed", message).help("choose another folder with `--out`"),
    )
}
