//! One step: builds a pipeline, launches or measures it, and notes what is wrong.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use kpipe_formats::diagnostic::{Blame, CRASH, Diagnostic, Failure};
use kpipe_formats::report::{
    DeviceKind, KernelReport, KernelStatus, LaunchReport, LaunchStatus, Report,
};
use kpipe_formats::text::decode;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::metric::{self, Limit, Metric, Reading};
use crate::symptom::Symptom;
use crate::{process, scratch};

/// kpipe's hidden command that times a built folder's launches.
pub const TIME_COMMAND: &str = "time-launches";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Runner {
    pub kpipe: PathBuf,
    pub build_flags: Vec<String>,
    pub launch_flags: Vec<String>,
    pub env: Vec<(String, OsString)>,
    pub limit: Option<Limit>,
    pub timeout: Duration,
}

pub struct Outcome {
    /// Holds the built folder, and the files that launches saved.
    folder: TempDir,
    pub(crate) blame: Option<Blame>,
    pub(crate) errors: Vec<(Symptom, Diagnostic)>,
    pub(crate) kernels: Vec<KernelReport>,
    pub(crate) launches: Vec<LaunchReport>,
    pub(crate) readings: Vec<Reading>,
}

impl Runner {
    pub(crate) fn with_env(&self, name: &str, value: impl Into<OsString>) -> Self {
        let mut runner = self.clone();
        runner.env.push((name.to_owned(), value.into()));
        runner
    }

    pub(crate) fn on_simulator(&self, flags: &[&str]) -> Self {
        let mut runner = self.clone();
        runner.launch_flags.extend(
            ["--device=sim"]
                .iter()
                .chain(flags)
                .map(|flag| (*flag).to_owned()),
        );
        runner
    }

    /// `build` and `launch` in place of `run`, which would write its `save` files beside the pipeline file.
    pub(crate) fn run(&self, pipeline: &Path) -> Result<Outcome, Failure> {
        let (errors, kernels, launches, readings) = Default::default();
        let mut outcome = Outcome {
            folder: scratch()?,
            blame: None,
            errors,
            kernels,
            launches,
            readings,
        };
        let (built, began) = (outcome.folder.path().join("built"), Instant::now());
        let command = |program: &Path, name: &str, subject: &Path, flags: &[String]| {
            let mut command = Command::new(program);
            command
                .args([name, "--json"])
                .arg(subject)
                .args(flags)
                .envs(self.env.iter().cloned());
            command
        };
        let mut build = command(&self.kpipe, "build", pipeline, &self.build_flags);
        outcome.kernels = outcome
            .absorb(build.arg("--out").arg(&built), self.timeout, began)?
            .kernels;
        if outcome.blame > Some(Blame::Kernel)
            || !outcome
                .kernels
                .iter()
                .any(|kernel| kernel.status == KernelStatus::Ok)
        {
            return Ok(outcome);
        }
        match self.limit.map(|limit| limit.metric) {
            None => {
                let mut launch = command(&self.kpipe, "launch", &built, &self.launch_flags);
                launch.current_dir(outcome.folder.path());
                outcome.launches = outcome.absorb(&mut launch, self.timeout, began)?.launches;
            }
            Some(Metric::Time) => {
                let mut time = command(&this_program()?, TIME_COMMAND, &built, &[]);
                let times = outcome
                    .absorb(&mut time, self.timeout, began)?
                    .bench
                    .unwrap_or_default()
                    .launches;
                outcome.readings = times
                    .iter()
                    .map(|timed| Reading::of_launch(&timed.name, timed.ms))
                    .collect();
            }
            Some(metric) => {
                outcome.readings = outcome
                    .kernels
                    .iter()
                    .filter_map(|kernel| read(kernel, metric))
                    .collect()
            }
        }
        Ok(outcome)
    }
}

pub fn this_program() -> Result<PathBuf, Failure> {
    std::env::current_exe().map_err(|error| {
        Failure::missing(Diagnostic::error(
            "missing-tool",
            format!("kpipe cannot find itself: {error}"),
        ))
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

impl Outcome {
    /// Runs a kpipe command, and keeps its errors.
    fn absorb(
        &mut self,
        command: &mut Command,
        timeout: Duration,
        began: Instant,
    ) -> Result<Report, Failure> {
        let only = |error| Report {
            diagnostics: vec![error],
            ..Report::default()
        };
        let output = process::run(
            command.env("TMPDIR", self.folder.path()),
            timeout.saturating_sub(began.elapsed()),
        )?;
        let report = match &output {
            None => {
                let message = format!(
                    "the step took longer than the limit of {} s",
                    timeout.as_secs()
                );
                only(
                    Diagnostic::error("over-limit", message)
                        .help("`--timeout` gives it more seconds"),
                )
            }
            Some(output) => serde_json::from_slice(&output.stdout).unwrap_or_else(|_| {
                let error =
                    Diagnostic::error(CRASH, format!("kpipe gave no report ({})", output.status));
                only(error.note(decode(&output.stderr).trim()))
            }),
        };
        // `not-built` only repeats what the build said.
        for error in report
            .diagnostics
            .iter()
            .filter(|error| error.is_error() && error.code != "not-built")
        {
            self.errors
                .push((Symptom::of(error, &report.launches), error.clone()));
            self.blame = self.blame.max(Some(
                match output.as_ref().and_then(|output| output.status.code()) {
                    Some(2) => Blame::Usage,
                    Some(3) => Blame::Missing,
                    _ => Blame::Kernel,
                },
            ));
        }
        Ok(report)
    }

    /// Fails with the step's own errors if they are at least that grave.
    pub(crate) fn unless(self, grave: Blame) -> Result<Self, Failure> {
        match self.blame.filter(|&blame| blame >= grave) {
            Some(blame) => Err(Failure {
                blame,
                diagnostics: self.errors.into_iter().map(|(_, error)| error).collect(),
            }),
            None => Ok(self),
        }
    }

    pub(crate) fn saved(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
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
