//! Builds a source in two steps, for a host that may never launch most of its kernels.

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Failure};
use kpipe_formats::source::Passes;
use kpipe_formats::unit::Unit;
use kpipe_protocol::internal::Question;
use kpipe_protocol::{Emitted, UnitIr};
use serde::{Deserialize, Serialize};

use crate::schedule::{Build, Job};
use crate::unit::UnitBuild;
use crate::workers::Workers;
use crate::{Compiler, Output, Task};

/// A source that has been read and split. Building its units reads none of the user's files again.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outline {
    /// An error among them means that some kernels, or all, are missing.
    pub diagnostics: Vec<Diagnostic>,
    units: Vec<UnitIr>,
    declared: Vec<(String, String)>,
    libraries: [u8; 32],
}

impl Outline {
    /// Without code, resources and variables.
    pub fn units(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().map(|ir| &ir.unit)
    }

    /// What the front end has noted under this key, as JSON.
    #[doc(hidden)]
    pub fn declared(&self, key: &str) -> Option<&str> {
        let found = self.declared.iter().find(|(known, _)| known == key);
        found.map(|(_, json)| json.as_str())
    }
}

impl Compiler {
    /// Reads and splits the task's one source.
    pub fn outline(&self, task: &Task<'_>) -> Result<Outline, Failure> {
        let build = Build::new(self, *task)?;
        let split = build.split(&only_job(&build)?.source, || ())?;
        Ok(Outline {
            diagnostics: split.program.diagnostics,
            units: split.program.units.unwrap_or_default(),
            declared: split.declared,
            libraries: split.libraries.hash,
        })
    }

    /// Builds one of the units that [`Self::outline`] gave for the same task.
    pub fn build_unit(
        &self,
        task: &Task<'_>,
        outline: &Outline,
        index: usize,
    ) -> Result<Output, Failure> {
        let build = Build::new(self, *task)?;
        let ir = outline.units.get(index);
        let ir = ir.ok_or_else(|| misuse("the source has no such unit"))?;
        let built = UnitBuild::new(&build, only_job(&build)?, ir).run(outline.libraries)?;
        Ok(built.output)
    }

    /// The IR of the task's one source as its front end leaves it, to be linked with others. `None` after an error.
    pub fn object(&self, task: &Task<'_>) -> Result<(Option<String>, Vec<Diagnostic>), Failure> {
        let build = Build::new(self, *task)?;
        let mut config = build.workers.config.clone();
        config.passes = Passes {
            pipeline: Some("verify".to_owned()),
            ..Passes::default()
        };
        let workers = Workers::new(self, config, task.files, task.cancel)?;
        let answer = workers.ask_about::<Emitted>(Question::Opt, &only_job(&build)?.source)?;
        Ok((answer.value.text, answer.value.diagnostics))
    }
}

fn only_job<'b>(build: &'b Build<'_>) -> Result<&'b Job, Failure> {
    match &build.jobs[..] {
        [job] => Ok(job),
        _ => Err(misuse("the task must have one source and one architecture")),
    }
}

fn misuse(message: &str) -> Failure {
    Failure::usage(Code::Usage.error(message))
}
