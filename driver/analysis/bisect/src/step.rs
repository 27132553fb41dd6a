//! One step: builds a pipeline, launches or measures it, and notes what is wrong.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;
use std::time::{Duration, Instant};

use kpipe_formats::built::MANIFEST;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure, Finding};
use kpipe_formats::regression::Verdict;
use kpipe_formats::report::{
    DeviceKind, FullReport, KernelReport, KernelStatus, LaunchReport, LaunchStatus,
};
use kpipe_formats::text::decode;
use kpipe_protocol::gate;
use serde::{Deserialize, Serialize};

use crate::metric::{self, Limit, Metric, Reading};
use crate::resident::Resident;
use crate::script::Script;
use crate::symptom::{self, Symptom};
use crate::{Scratch, process, scratch};

/// kpipe's hidden command that times a built folder's launches.
pub const TIME_COMMAND: &str = "time-launches";

/// They make a build use another `clang`, `opt` or `llc`.
pub(crate) const LLVM_VARIABLES: [&str; 3] = ["KPIPE_CLANG", "KPIPE_OPT", "KPIPE_LLC"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Runner {
    pub kpipe: PathBuf,
    pub build_flags: Vec<String>,
    pub launch_flags: Vec<String>,
    pub env: Vec<(String, OsString)>,
    pub limit: Option<Limit>,
    pub timeout: Duration,
}

/// A [`Runner`], and the user's own shell commands for each step.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Steps {
    pub runner: Runner,
    /// Alone judges a step, by the exit statuses of `git bisect run`.
    pub test: Option<String>,
    /// Runs first in each commit's checkout.
    pub build: Option<String>,
    /// Where `test` runs, unless in a checkout.
    folder: OsString,
    /// Runs kpipe's commands, where each is not to have a process of its own.
    #[serde(skip)]
    pub(crate) resident: Option<Arc<Resident>>,
}

impl From<&Runner> for Steps {
    fn from(runner: &Runner) -> Self {
        Self {
            runner: runner.clone(),
            test: None,
            build: None,
            folder: std::env::current_dir().unwrap_or_default().into(),
            resident: None,
        }
    }
}

pub struct Outcome {
    /// Holds the built folder, and the files that launches saved.
    folder: Scratch,
    pub(crate) blame: Option<Blame>,
    pub(crate) errors: Vec<(Symptom, Finding)>,
    pub(crate) kernels: Vec<KernelReport>,
    pub(crate) launches: Vec<LaunchReport>,
    pub(crate) readings: Vec<Reading>,
    /// What the user's commands decided, which settles it.
    pub(crate) scripted: Option<(Verdict, String)>,
}

impl Steps {
    pub(crate) fn with_env(&self, name: &str, value: impl Into<OsString>) -> Self {
        let mut steps = self.clone();
        steps.runner.env.push((name.to_owned(), value.into()));
        steps
    }

    pub(crate) fn on_simulator(&self, more_flags: &[&str]) -> Self {
        let mut steps = self.clone();
        let flags = &mut steps.runner.launch_flags;
        flags.push("--device=sim".to_owned());
        flags.extend(more_flags.iter().map(|flag| (*flag).to_owned()));
        steps
    }

    fn has_other_llvm(&self) -> bool {
        let mut names = self.runner.env.iter().map(|(name, _)| name.as_str());
        names.any(|name| LLVM_VARIABLES.contains(&name))
    }

    /// The first half of [`Self::run`].
    pub(crate) fn build_only(&self, pipeline: &Path) -> Result<Outcome, Failure> {
        let runner = &self.runner;
        let mut outcome = Outcome::new()?;
        let mut build = runner.command(&runner.kpipe, "build", pipeline);
        build
            .args(&runner.build_flags)
            .arg("--out")
            .arg(outcome.built());
        outcome.kernels = outcome.absorb(&mut build, self, Instant::now())?.kernels;
        Ok(outcome)
    }

    /// `build` and `launch` in place of `run`, which would write its `save` files beside the pipeline file.
    pub(crate) fn run(&self, pipeline: &Path) -> Result<Outcome, Failure> {
        let runner = &self.runner;
        let began = Instant::now();
        let mut outcome = self.build_only(pipeline)?;
        let built = outcome.built();
        if let Some(test) = &self.test {
            // A test can't be blamed for a program that is too old for its input.
            outcome.scripted = Some(match outcome.errors.first() {
                Some((_, error)) if outcome.has_unreadable_ir() && self.has_other_llvm() => {
                    (Verdict::Skipped, error.to_string())
                }
                _ => self.test(test, &built, &outcome)?,
            });
            return Ok(outcome);
        }
        let is_built = |kernel: &KernelReport| kernel.status == KernelStatus::Ok;
        if outcome.blame > Some(Blame::Kernel) || !outcome.kernels.iter().any(is_built) {
            return Ok(outcome);
        }
        match runner.limit.map(|limit| limit.metric) {
            None => {
                let mut launch = runner.command(&runner.kpipe, "launch", &built);
                launch
                    .args(&runner.launch_flags)
                    .current_dir(outcome.folder.path());
                outcome.launches = outcome.absorb(&mut launch, self, began)?.launches;
            }
            Some(Metric::Time) => {
                let mut time = runner.command(&this_program()?, TIME_COMMAND, &built);
                let report = outcome.absorb(&mut time, self, began)?;
                let times = report.bench.unwrap_or_default().launches;
                let readings = times
                    .iter()
                    .map(|timed| Reading::of_launch(&timed.name, timed.ms));
                outcome.readings = readings.collect();
            }
            Some(metric) => {
                let readings = outcome
                    .kernels
                    .iter()
                    .filter_map(|kernel| read(kernel, metric));
                outcome.readings = readings.collect();
            }
        }
        Ok(outcome)
    }

    fn test(
        &self,
        test: &str,
        built: &Path,
        outcome: &Outcome,
    ) -> Result<(Verdict, String), Failure> {
        if let Some((_, error)) = outcome
            .errors
            .first()
            .filter(|_| !built.join(MANIFEST).exists())
        {
            return Ok((Verdict::Skipped, error.to_string()));
        }
        let mut script = Script::new("--test", test);
        // A kpipe that the test starts must not write into this step's record of passes.
        let env = self
            .runner
            .env
            .iter()
            .filter(|(name, _)| name != gate::VARIABLE);
        script
            .command
            .envs(env.cloned())
            .env("KPIPE_CANDIDATE", built)
            .current_dir(&self.folder);
        script.verdict(self.runner.timeout)
    }
}

impl Runner {
    fn command(&self, program: &Path, name: &str, subject: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .args([name, "--json"])
            .arg(subject)
            .envs(self.env.iter().cloned());
        command
    }
}

pub fn this_program() -> Result<PathBuf, Failure> {
    std::env::current_exe().map_err(|error| {
        Failure::missing(Code::MissingTool.error(format!("kpipe cannot find itself: {error}")))
    })
}

fn read(kernel: &KernelReport, metric: Metric) -> Option<Reading> {
    let cubin = fs::read(kernel.files.cubin.as_ref()?).ok();
    let figures = metric::figures(kernel.resources, cubin.as_deref(), kernel.entry.as_ref()?);
    Some(Reading::of_kernel(
        &kernel.name,
        kernel.arch,
        metric.of(figures)?,
    ))
}

/// `output` is `None` past the limit.
fn report_in(output: Option<Output>, limit: Duration) -> Result<FullReport, Diagnostic> {
    let Some(output) = output else {
        let message = format!(
            "the step took longer than the limit of {} s",
            limit.as_secs()
        );
        return Err(Code::OverLimit
            .error(message)
            .help("`--timeout` gives it more seconds"));
    };
    serde_json::from_slice(&output.stdout).map_err(|_| {
        let error = Code::Crash.error(format!("kpipe gave no report ({})", output.status));
        error.note(decode(&output.stderr).trim())
    })
}

impl Outcome {
    fn new() -> Result<Self, Failure> {
        Ok(Self {
            folder: scratch()?,
            blame: None,
            errors: Vec::new(),
            kernels: Vec::new(),
            launches: Vec::new(),
            readings: Vec::new(),
            scripted: None,
        })
    }

    /// Of a step in which kpipe built nothing.
    pub(crate) fn of_script(verdict: (Verdict, String)) -> Result<Self, Failure> {
        Ok(Self {
            scripted: Some(verdict),
            ..Self::new()?
        })
    }

    /// Runs a kpipe command, and keeps its errors.
    fn absorb(
        &mut self,
        command: &mut Command,
        steps: &Steps,
        began: Instant,
    ) -> Result<FullReport, Failure> {
        command.env("TMPDIR", self.folder.path());
        let timeout = steps.runner.timeout;
        let left = timeout.saturating_sub(began.elapsed());
        let output = match &steps.resident {
            Some(resident) => resident.run(command, left)?,
            None => process::run(command, left)?,
        };
        let blame = match output.as_ref().and_then(|output| output.status.code()) {
            Some(2) => Blame::Usage,
            Some(3) => Blame::Missing,
            _ => Blame::Kernel,
        };
        let mut report = report_in(output, timeout).unwrap_or_else(|error| {
            let mut report = FullReport::default();
            report.diagnostics.push(error.into());
            report
        });
        let names_launches = report
            .diagnostics
            .iter()
            .any(|finding| finding.launch.is_some());
        for mut finding in std::mem::take(&mut report.diagnostics) {
            // `not-built` only repeats what the build said.
            if !finding.diagnostic.is_error() || finding.diagnostic.is(Code::NotBuilt) {
                continue;
            }
            if !names_launches && !report.launches.is_empty() {
                symptom::find_launch_by_title(&mut finding, &report.launches);
            }
            self.errors.push((Symptom::of(&finding), finding));
            self.blame = self.blame.max(Some(blame));
        }
        Ok(report)
    }

    /// Fails with the step's own errors if they are at least that grave.
    pub(crate) fn unless(self, grave: Blame) -> Result<Self, Failure> {
        match self.blame.filter(|&blame| blame >= grave) {
            Some(blame) => Err(Failure {
                blame,
                diagnostics: self
                    .errors
                    .into_iter()
                    .map(|(_, error)| error.diagnostic)
                    .collect(),
            }),
            None => Ok(self),
        }
    }

    fn built(&self) -> PathBuf {
        self.folder.path().join("built")
    }

    pub(crate) fn saved(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    pub(crate) fn has_unreadable_ir(&self) -> bool {
        let mut errors = self.errors.iter();
        errors.any(|(_, error)| error.diagnostic.is(Code::InvalidIr))
    }

    pub(crate) fn has_run(&self, kernel: &str) -> bool {
        self.launches
            .iter()
            .any(|launch| launch.kernel == kernel && launch.status != LaunchStatus::Skipped)
    }

    pub(crate) fn ran_on_gpu(&self) -> bool {
        self.launches.iter().any(|launch| {
            launch.device == DeviceKind::Cuda && launch.status == LaunchStatus::Failed
        })
    }
}
