//! Writes a built folder, touching no file but kpipe's own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Serialize;

use super::commit::Locked;
use super::manifest::{FORMAT, Manifest, StoredPipeline, StoredUnit, hash_file};
use super::names::Names;
use super::{MANIFEST, REPORT};
use crate::code::Code;
use crate::diagnostic::Failure;
use crate::guard::{FileId, Guard, Role};
use crate::pipeline::{self, Pipeline};
use crate::report::{CodeFiles, FullReport, KernelReport, Report};
use crate::unit::{self, FailedKernel, Unit};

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
                    code: unit::Code::default(),
                    ..unit.clone()
                },
                files,
            });
        }
        kernels.extend(contents.failed.iter().filter_map(KernelReport::failed));

        let pipeline = contents.pipeline.map(|pipeline| {
            let text = Origin::Bytes(pipeline.text.as_bytes());
            let file = add(names.input(pipeline::FILE_NAME), text);
            let mut data = BTreeMap::new();
            for (written, path) in &pipeline.data_files {
                let copy = add(names.input(written), Origin::CopyOf(path));
                data.insert(written.clone(), copy);
            }
            StoredPipeline { file, data }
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
    pub fn write(self, folder: &Path, report: &Report) -> Result<bool, Failure> {
        let receipt = self.commit(folder, &report.clone().into(), &mut Guard::default())?;
        Ok(receipt.has_kernels)
    }

    /// As [`Self::write`], but leaves alone what `guard` protects.
    pub fn commit(
        mut self,
        folder: &Path,
        report: &FullReport,
        guard: &mut Guard,
    ) -> Result<Receipt, Failure> {
        let locked = lock(folder)?;
        let old = Manifest::read(folder).map_err(Failure::usage)?;
        self.refuse_foreign_files(folder, old.as_ref())?;
        let has_failures = !self.manifest.failed.is_empty();
        let had_kernels = old.as_ref().is_some_and(|old| !old.units.is_empty());
        let has_kernels = !(has_failures && had_kernels && self.manifest.units.is_empty());
        let written = if has_kernels {
            // The last good files of what failed stay on disk, though no unit refers to them.
            // So do those that this build read.
            let mut kept = old.map(|old| old.files).unwrap_or_default();
            kept.retain(|name, _| {
                has_failures || guard.check(Role::Built, &folder.join(name)).is_err()
            });
            self.manifest.files = kept;
            self.refuse_protected_files(folder, guard)?;
            locked.discard_staged();
            self.stage(folder, &locked, report)
                .and_then(|()| locked.commit())
        } else {
            swap_report(&locked, report)
        };
        locked.discard_staged();
        let state = written.and_then(|()| state(folder));
        let state = state.map_err(|error| unwritable(folder, &error))?;
        guard.protect(Role::Built, files(folder));
        Ok(Receipt {
            has_kernels,
            folder: folder.to_owned(),
            state,
        })
    }

    fn refuse_protected_files(&self, folder: &Path, guard: &Guard) -> Result<(), Failure> {
        for (name, origin) in &self.files {
            let path = folder.join(name);
            let stays_the_same = || match origin {
                Origin::Bytes(bytes) => fs::read(&path).is_ok_and(|old| old == *bytes),
                Origin::CopyOf(original) => FileId::of(original) == FileId::of(&path),
            };
            if let Err(refusal) = guard.check(Role::Built, &path)
                && !stays_the_same()
            {
                return Err(Failure::usage(refusal));
            }
        }
        Ok(())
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
                return Err(Failure::usage(Code::BuiltFolder.error(message).help(help)));
            }
        }
        Ok(())
    }

    fn stage(&mut self, folder: &Path, locked: &Locked, report: &FullReport) -> io::Result<()> {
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

/// What a build left in its folder.
#[derive(Debug)]
pub struct Receipt {
    has_kernels: bool,
    folder: PathBuf,
    state: [String; 2],
}

impl Receipt {
    /// False where the build made none, so that the folder keeps those of an earlier one.
    pub fn has_kernels(&self) -> bool {
        self.has_kernels
    }

    /// Replaces the build's report, as when its launches have run, unless a later build has the folder by now.
    pub fn replace_report(self, report: &FullReport) -> Result<(), Failure> {
        let Ok(locked) = Locked::acquire(&self.folder) else {
            return Ok(());
        };
        if state(&self.folder).ok() != Some(self.state) {
            return Ok(());
        }
        swap_report(&locked, report).map_err(|error| unwritable(&self.folder, &error))
    }
}

fn state(folder: &Path) -> io::Result<[String; 2]> {
    Ok([
        hash_file(&folder.join(MANIFEST))?,
        hash_file(&folder.join(REPORT))?,
    ])
}

/// Replaces the report of a built folder, whichever build it holds.
pub fn replace_report(folder: &Path, report: &Report) -> Result<(), Failure> {
    let locked = lock(folder)?;
    swap_report(&locked, &report.clone().into()).map_err(|error| unwritable(folder, &error))
}

/// Leaves the report of a build that failed before it had anything to write, if the folder holds an earlier one.
pub fn record_failure(folder: &Path, report: &FullReport) -> io::Result<()> {
    let locked = Locked::acquire(folder)?;
    match Manifest::read(folder) {
        Ok(Some(_)) => swap_report(&locked, report),
        _ => Ok(()),
    }
}

/// All that kpipe wrote in a built folder; nothing for any other folder.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let Ok(Some(manifest)) = Manifest::read(folder) else {
        return Vec::new();
    };
    let names = manifest.files.keys().map(String::as_str);
    names
        .chain([MANIFEST, REPORT])
        .map(|name| folder.join(name))
        .collect()
}

fn swap_report(locked: &Locked, report: &FullReport) -> io::Result<()> {
    let swapped = stage_report(locked, report).and_then(|()| locked.move_in(REPORT));
    locked.discard_staged();
    swapped
}

fn stage_report(locked: &Locked, report: &FullReport) -> io::Result<()> {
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
        Code::WriteFailed
            .error(message)
            .help("choose another folder with `--out`"),
    )
}
