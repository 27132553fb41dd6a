//! Whether a candidate still fails in the same way.

use std::fs;
use std::path::{Path, PathBuf};

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Failure};
use kpipe_formats::pipeline::FILE_NAME;
use kpipe_formats::regression::Verdict;

use super::{REDUCED, REFERENCE};
use crate::copy;
use crate::step::Steps;
use crate::symptom::Symptom;

#[derive(Clone)]
pub struct Check {
    pub steps: Steps,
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
            let mut simulator = self.steps.on_simulator(&["--check=races"]);
            simulator
                .runner
                .build_flags
                .push("--stop-after=ptx".to_owned());
            let unoptimized = simulator.run(&folder.join(REFERENCE))?;
            if let Some((_, error)) = unoptimized.errors.first() {
                return Ok(Err(format!("its unoptimized build fails: {error}")));
            }
            for file in &self.reference {
                copy(&unoptimized.saved(file), &folder.join(file))?;
            }
        }
        let steps = self
            .steps
            .with_env("KPIPE_CANDIDATE_IR", folder.join(REDUCED));
        let outcome = steps.run(&folder.join(FILE_NAME))?;
        match outcome.scripted {
            Some((Verdict::Bad, account)) => return Ok(Ok(Code::WrongResult.error(account))),
            Some((_, account)) => return Ok(Err(format!("as IR it is not bad: {account}"))),
            None => {}
        }
        let mut errors = outcome.errors.iter();
        if let Some((_, error)) = errors.find(|(symptom, _)| *symptom == self.symptom) {
            return Ok(Ok(error.diagnostic.clone()));
        }
        Ok(Err(match outcome.errors.first() {
            Some((_, error)) => format!("as IR it fails in another way: {error}"),
            None if self.reference.is_empty() => "as IR it does not fail".to_owned(),
            None => "its unoptimized build gives the same result".to_owned(),
        }))
    }

    /// Copies the case, with this IR.
    pub fn lay_out(&self, ir: &Path, folder: &Path) -> Result<(), Failure> {
        self.lay_out_inputs(folder)?;
        copy(ir, &folder.join(REDUCED))
    }

    pub fn lay_out_inputs(&self, folder: &Path) -> Result<(), Failure> {
        let inputs = fs::read_dir(self.case.join("inputs"))
            .into_iter()
            .flatten()
            .flatten();
        let inputs = inputs.map(|entry| Path::new("inputs").join(entry.file_name()));
        let reference = self.reference.first().map(|_| REFERENCE);
        for file in inputs.chain([FILE_NAME].into_iter().chain(reference).map(PathBuf::from)) {
            copy(&self.case.join(&file), &folder.join(&file))?;
        }
        Ok(())
    }
}
