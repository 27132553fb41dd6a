//! Reads a built folder, wherever it has been moved.

use std::path::Path;
use std::{fs, io};

use super::MANIFEST;
use super::commit::Locked;
use super::manifest::{Manifest, StoredUnit, hash_file};
use crate::diagnostic::{Diagnostic, Failure};
use crate::pipeline::read_stored_plan;
use crate::plan::Plan;
use crate::report::KernelReport;
use crate::text;
use crate::unit::{Code, FailedKernel, Unit};

#[derive(Debug)]
pub struct BuiltFolder {
    pub units: Vec<Unit>,
    pub failed: Vec<FailedKernel>,
    pub left_out: Vec<String>,
    /// `None` where it was built without a pipeline file. Locations are relative to the folder.
    pub plan: Option<Plan>,
    /// With paths relative to the folder.
    pub kernels: Vec<KernelReport>,
    /// One for each file that has changed since it was built.
    pub warnings: Vec<Diagnostic>,
}

impl BuiltFolder {
    pub fn read(folder: &Path) -> Result<Self, Failure> {
        let not_built = |why: String| {
            let message = format!("`{}` is not a built folder: {why}", folder.display());
            Failure::usage(
                Diagnostic::error("built-folder", message)
                    .help("give the folder that `kpipe build` wrote"),
            )
        };
        if folder.is_file() {
            return Err(not_built("it is a file".to_owned()));
        }
        let _locked = Locked::acquire(folder).map_err(|error| not_built(error.to_string()))?;
        let manifest = Manifest::read(folder).map_err(Failure::usage)?;
        let manifest = manifest.ok_or_else(|| not_built(format!("it has no `{MANIFEST}`")))?;
        let warnings = changed_files(folder, &manifest)?;

        let (mut units, mut kernels) = (Vec::new(), Vec::new());
        for StoredUnit { mut unit, files } in manifest.units {
            let read = |file: &Option<String>| {
                let read = |file: &String| {
                    fs::read(folder.join(file)).map_err(|error| lost(folder, file, &error))
                };
                file.as_ref().map(read).transpose()
            };
            let read_text = |file| read(file).map(|bytes| bytes.as_deref().map(text::decode));
            unit.code = Code {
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
        Ok(Self {
            units,
            failed: manifest.failed,
            left_out: manifest.left_out,
            plan: plan.transpose()?,
            kernels,
            warnings,
        })
    }
}

/// A change is no error, since editing PTX and launching it again is a fair way to try something out.
fn changed_files(folder: &Path, manifest: &Manifest) -> Result<Vec<Diagnostic>, Failure> {
    let mut warnings = Vec::new();
    for file in manifest.files_in_use() {
        if hash_file(&folder.join(file)).map_err(|error| lost(folder, file, &error))?
            != manifest.files[file]
        {
            let mut warning = Diagnostic::warning(
                "changed-file",
                format!("`{file}` has changed since it was built"),
            );
            if file.ends_with(".ptx") {
                warning = warning
                    .note("the simulator runs the PTX, but a GPU prefers the cubin beside it");
            }
            warnings.push(warning);
        }
    }
    Ok(warnings)
}

fn lost(folder: &Path, file: &str, error: &io::Error) -> Failure {
    let message = format!(
        "can't read `{file}` in the built folder `{}`: {error}",
        folder.display()
    );
    Failure::usage(
        Diagnostic::error("built-folder", message).help("copy the whole folder, or build it again"),
    )
}
