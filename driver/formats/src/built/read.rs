//! Reads a built folder, wherever it has been moved.

use std::path::Path;
use std::{fs, io};

use super::commit::Locked;
use super::manifest::{Manifest, StoredUnit, hash_file};
use super::{MANIFEST, REPORT};
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Failure};
use crate::pipeline::read_stored_plan;
use crate::plan::{Extensions, Plan};
use crate::report::{CodeFiles, KernelReport, Report};
use crate::text;
use crate::unit::{self, FailedKernel, Unit};

#[derive(Debug)]
pub struct BuiltFolder {
    pub units: Vec<Unit>,
    pub failed: Vec<FailedKernel>,
    pub left_out: Vec<String>,
    /// `None` where it was built without a pipeline file. Locations are relative to the folder.
    pub plan: Option<Plan>,
    /// With paths relative to the folder.
    pub kernels: Vec<KernelReport>,
    /// One for each file that has changed since it was built, and one if a later build failed.
    pub warnings: Vec<Diagnostic>,
}

impl BuiltFolder {
    /// Refuses a folder whose pipeline file has [`Extensions`].
    pub fn read(folder: &Path) -> Result<Self, Failure> {
        let (built, extensions) = Self::read_extended(folder)?;
        extensions.refuse().map(|()| built)
    }

    pub fn read_extended(folder: &Path) -> Result<(Self, Extensions), Failure> {
        let not_built = |why: String| {
            let message = format!("`{}` is not a built folder: {why}", folder.display());
            Failure::usage(
                Code::BuiltFolder
                    .error(message)
                    .help("give the folder that `kpipe build` wrote"),
            )
        };
        if folder.is_file() {
            return Err(not_built("it is a file".to_owned()));
        }
        let _locked = Locked::acquire(folder).map_err(|error| not_built(error.to_string()))?;
        let manifest = Manifest::read(folder).map_err(Failure::usage)?;
        let manifest = manifest.ok_or_else(|| not_built(format!("it has no `{MANIFEST}`")))?;
        let mut warnings = changed_files(folder, &manifest)?;
        warnings.extend(stale_build(folder, &manifest));

        let (mut units, mut kernels) = (Vec::new(), Vec::new());
        for StoredUnit { mut unit, files } in manifest.units {
            let read = |file: &Option<String>| {
                let read = |file: &String| {
                    fs::read(folder.join(file)).map_err(|error| lost(folder, file, &error))
                };
                file.as_ref().map(read).transpose()
            };
            let read_text = |file| read(file).map(|bytes| bytes.as_deref().map(text::decode));
            unit.code = unit::Code {
                ir: read_text(&files.ir)?,
                ptx: read_text(&files.ptx)?,
                cubin: read(&files.cubin)?,
            };
            kernels.extend(
                unit.kernels
                    .iter()
                    .map(|kernel| KernelReport::built(&unit, kernel, files.clone())),
            );
            units.push(unit);
        }
        kernels.extend(manifest.failed.iter().filter_map(KernelReport::failed));
        let plan = manifest
            .pipeline
            .map(|stored| read_stored_plan(folder, &stored.file, &stored.data));
        let (plan, extensions) = plan.transpose()?.unzip();
        let built = Self {
            units,
            failed: manifest.failed,
            left_out: manifest.left_out,
            plan,
            kernels,
            warnings,
        };
        Ok((built, extensions.unwrap_or_default()))
    }
}

/// A change is no error, since editing PTX and launching it again is a fair way to try something out.
fn changed_files(folder: &Path, manifest: &Manifest) -> Result<Vec<Diagnostic>, Failure> {
    let mut warnings = Vec::new();
    for file in manifest.files_in_use() {
        if hash_file(&folder.join(file)).map_err(|error| lost(folder, file, &error))?
            != manifest.files[file]
        {
            let mut warning =
                Code::ChangedFile.warning(format!("`{file}` has changed since it was built"));
            if file.ends_with(".ptx") {
                warning = warning
                    .note("the simulator runs the PTX, but a GPU prefers the cubin beside it");
            }
            warnings.push(warning);
        }
    }
    Ok(warnings)
}

/// A build that makes nothing leaves its report beside the code of an earlier one.
fn stale_build(folder: &Path, manifest: &Manifest) -> Option<Diagnostic> {
    let report: Report = serde_json::from_slice(&fs::read(folder.join(REPORT)).ok()?).ok()?;
    let has_code = |kernel: &KernelReport| kernel.files != CodeFiles::default();
    if report.ok || manifest.units.is_empty() || report.kernels.iter().any(has_code) {
        return None;
    }
    let message = format!(
        "the last build into `{}` failed, so its kernels are from an earlier one",
        folder.display()
    );
    let help = format!("the folder's `{REPORT}` has the cause");
    Some(Code::StaleBuild.warning(message).help(help))
}

fn lost(folder: &Path, file: &str, error: &io::Error) -> Failure {
    let message = format!(
        "can't read `{file}` in the built folder `{}`: {error}",
        folder.display()
    );
    Failure::usage(
        Code::BuiltFolder
            .error(message)
            .help("copy the whole folder, or build it again"),
    )
}
