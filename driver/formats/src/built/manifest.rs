//! `manifest.json`: what a built folder holds.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

use super::MANIFEST;
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::report::CodeFiles;
use crate::unit::{FailedKernel, Unit};

/// Raised when an older kpipe would misread the folder. Every earlier format must stay readable.
pub(super) const FORMAT: u64 = 1;

/// All paths are relative to the folder.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub(super) kpipe_format: u64,
    pub(super) kpipe_version: String,
    /// `None` for `kpipe compile`.
    pub(super) pipeline: Option<StoredPipeline>,
    pub(super) units: Vec<StoredUnit>,
    pub(super) failed: Vec<FailedKernel>,
    /// Kernels that `--kernel` excluded.
    pub(super) left_out: Vec<String>,
    /// The BLAKE3 hash of each file that kpipe wrote, but for the manifest and the report.
    pub(super) files: BTreeMap<String, String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StoredPipeline {
    pub(super) file: String,
    /// The copy of each data file, by the path written.
    pub(super) data: BTreeMap<String, String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StoredUnit {
    #[serde(flatten)]
    pub(super) unit: Unit,
    #[serde(flatten)]
    pub(super) files: CodeFiles,
}

impl Manifest {
    /// `None` where the folder has no manifest.
    pub(super) fn read(folder: &Path) -> Result<Option<Self>, Diagnostic> {
        #[derive(Deserialize)]
        struct Header {
            kpipe_format: u64,
        }

        let path = folder.join(MANIFEST);
        let invalid = |why: String| {
            Code::BuiltFolder
                .error(format!(
                    "`{}` is damaged, or is not kpipe's: {why}",
                    path.display()
                ))
                .help(
                    "build into another folder with `--out`, or remove this one if kpipe wrote it",
                )
        };
        let text = match fs::read(&path) {
            Ok(bytes) => crate::text::decode(&bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(invalid(error.to_string())),
        };
        let Header { kpipe_format } =
            serde_json::from_str(&text).map_err(|error| invalid(error.to_string()))?;
        if kpipe_format > FORMAT {
            let message = format!(
                "`{}` is a built folder of format {kpipe_format}, and this kpipe reads up to format {FORMAT}",
                folder.display()
            );
            return Err(Code::NewerFormat
                .error(message)
                .help("update kpipe, or build into another folder"));
        }
        let manifest: Self =
            serde_json::from_str(&text).map_err(|error| invalid(error.to_string()))?;
        if let Some(path) = manifest.files.keys().find(|path| !stays_inside(path)) {
            return Err(invalid(format!("`{path}` lies outside the folder")));
        }
        if let Some(path) = manifest
            .files_in_use()
            .find(|path| !manifest.files.contains_key(*path))
        {
            return Err(invalid(format!("`{path}` is not among its `files`")));
        }
        Ok(Some(manifest))
    }

    pub(super) fn files_in_use(&self) -> impl Iterator<Item = &String> {
        let code = self
            .units
            .iter()
            .flat_map(|unit| [&unit.files.ir, &unit.files.ptx, &unit.files.cubin])
            .flatten();
        code.chain(
            self.pipeline
                .iter()
                .flat_map(|pipeline| pipeline.data.values().chain([&pipeline.file])),
        )
    }
}

fn stays_inside(path: &str) -> bool {
    Path::new(path)
        .components()
        .all(|part| matches!(part, Component::Normal(_)))
}

pub(super) fn hash_file(path: &Path) -> io::Result<String> {
    Ok(blake3::Hasher::new()
        .update_reader(File::open(path)?)?
        .finalize()
        .to_string())
}
