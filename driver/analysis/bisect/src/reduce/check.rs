//! Whether a candidate still fails in the same way.

use std::fs;
use std::path::{Path, PathBuf};

use kpipe_formats::diagnostic::{Diagnostic, Failure};
use kpipe_formats::pipeline::FILE_NAME;
use serde::{Deserialize, Serialize};

use super::{REDUCED, REFERENCE};
use crate::step::Runner;
use crate::symptom::Symptom;
use crate::{copy, scratch, unwritable};

#[derive(Serialize, Deserialize)]
pub struct Check {
    pub runner: Runner,
    /// Holds the pipeline files, and in `inputs` what they read.
    pub case: PathBuf,
    pub symptom: Symptom,
    /// For a wrong result, the files in which the unoptimized build leaves the right one.
    pub reference: Vec<String>,
}

impl Check {
    /// Runs the case in `folder`, where its IR is. Gives the error that is the symptom, or the reason for none.
    pub fn run_in(&self, folder: &Path) -> Result<Result<Diagnostic, String>, Failure> {
        if !self.reference.is_empty() {
            let mut simulator = self.runner.on_simulator(&["--check=races"]);
            simulator.build_flags.push("--stop-after=ptx".to_owned());
            let unoptimized = simulator.run(&folder.join(REFERENCE))?;
            if let Some((_, error)) = unoptimized.errors.first() {
                return Ok(Err(format!("its unoptimized build fails: {error}")));
            }
            for file in &self.reference {
                copy(&unoptimized.saved(file), &folder.join(file))?;
            }
        }
        let mut errors = self.runner.run(&folder.join(FILE_NAME))?.errors;
        Ok(
            match errors
                .iter()
                .position(|(symptom, _)| *symptom == self.symptom)
            {
                Some(index) => Ok(errors.swap_remove(index).1),
                None if !errors.is_empty() => {
                    Err(format!("as IR it fails in another way: {}", errors[0].1))
                }
                None if self.reference.is_empty() => Err("as IR it does not fail".to_owned()),
                None => Err("its unoptimized build gives the same result".to_owned()),
            },
        )
    }

    /// Copies the case, with this IR.
    pub fn lay_out(&self, ir: &Path, folder: &Path) -> Result<(), Failure> {
        let inputs = fs::read_dir(self.case.join("inputs"))
            .into_iter()
            .flatten()
            .flatten();
        let inputs = inputs.map(|entry| Path::new("inputs").join(entry.file_name()));
        let reference = self.reference.first().map(|_| REFERENCE);
        for file in inputs.chain([FILE_NAME].into_iter().chain(reference).map(PathBuf::from)) {
            copy(&self.case.join(&file), &folder.join(&file))?;
        }
        copy(ir, &folder.join(REDUCED))
    }
}

/// What `llvm-reduce` asks of each candidate. `check` is a stored [`Check`].
pub fn still_fails(check: &Path, candidate: &Path) -> Result<bool, Failure> {
    let stored = fs::read(check).map_err(unwritable(check))?;
    let (check, folder): (Check, _) = (
        serde_json::from_slice(&stored).map_err(unwritable(check))?,
        scratch()?,
    );
    check.lay_out(candidate, folder.path())?;
    Ok(check.run_in(folder.path())?.is_ok())
}
