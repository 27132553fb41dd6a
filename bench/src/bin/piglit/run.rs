//! Runs one piglit program through kpipe, and judges its tests.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use kpipe_formats::diagnostic::{self, Blame, Diagnostic};
use kpipe_formats::report::{DeviceKind, LaunchReport, LaunchStatus};
use serde::Deserialize;

use crate::argument::Argument;
use crate::header::{self, Program, Test};
use crate::{errata, pipeline, suite};

pub struct Runner {
    pub kpipe: PathBuf,
    pub device: String,
    pub root: PathBuf,
    pub keep: Option<PathBuf>,
}

#[derive(Default)]
pub struct ProgramResult {
    pub name: String,
    pub left_out: Option<&'static str>,
    pub launches: usize,
    /// What [`errata`] changed in its expected values.
    pub corrections: Vec<String>,
    pub misses: Vec<Miss>,
    pub devices: BTreeSet<&'static str>,
}

pub struct Miss {
    /// `None` where a program without launches built when it shouldn't, or the reverse.
    pub test: Option<String>,
    pub cause: String,
}

/// The part of kpipe's `--json` report that matters here.
#[derive(Deserialize)]
struct Report {
    launches: Vec<LaunchReport>,
    diagnostics: Vec<Diagnostic>,
    #[serde(skip)]
    status: Option<i32>,
}

impl Report {
    fn errors(&self) -> impl DoubleEndedIterator<Item = &Diagnostic> {
        self.diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.is_error())
    }

    /// The first error that names the kernel, else the first of all.
    fn cause(&self, kernel: &str) -> String {
        let quoted = format!("`{kernel}`");
        describe(
            self.errors()
                .find(|error| error.message.contains(&quoted))
                .or_else(|| self.errors().next()),
        )
    }
}

fn describe(error: Option<&Diagnostic>) -> String {
    error.map_or("kpipe gave no reason".to_owned(), |error| {
        format!(
            "{}: {}",
            error.code,
            error.message.lines().next().unwrap_or_default()
        )
    })
}

impl Runner {
    pub fn run(&self, name: &str) -> Result<ProgramResult> {
        let mut program = header::read(&self.root.join(name))?;
        let left_out = suite::reason_to_leave_out(name, &program);
        let mut result = ProgramResult {
            name: name.to_owned(),
            left_out,
            ..ProgramResult::default()
        };
        if left_out.is_some() {
            return Ok(result);
        }
        result.corrections = errata::correct(name, &mut program)?;
        let scratch = tempfile::tempdir()?;
        let folder = self
            .keep
            .as_ref()
            .map_or(scratch.path().to_owned(), |keep| keep.join(name));
        fs::create_dir_all(&folder)?;
        let job = Job {
            runner: self,
            program: &program,
            folder: &folder,
            cache: &scratch.path().join("cache"),
        };
        if program.tests.is_empty() {
            result
                .misses
                .extend(job.build_only()?.map(|cause| Miss { test: None, cause }));
        } else {
            job.launch_all(&mut result)?;
        }
        Ok(result)
    }
}

struct Job<'a> {
    runner: &'a Runner,
    program: &'a Program,
    folder: &'a Path,
    /// Empty at first, so that every kernel is really built.
    cache: &'a Path,
}

impl Job<'_> {
    /// The cause of the miss, if it is one.
    fn build_only(&self) -> Result<Option<String>> {
        let report = self.run_kpipe(&[])?;
        let broke = report
            .errors()
            .find(|error| [diagnostic::CRASH, diagnostic::PTXAS].contains(&&*error.code));
        Ok(
            match (self.program.must_not_build, report.status == Some(0)) {
                (false, true) => None,
                (false, false) => Some(describe(report.errors().next())),
                (true, true) => Some("it builds, but must not".to_owned()),
                (true, false) => broke.map(|error| describe(Some(error))),
            },
        )
    }

    /// One test must not cost the others: those after a fault are run again, and where kpipe refuses
    /// the pipeline file each is run alone.
    fn launch_all(&self, result: &mut ProgramResult) -> Result<()> {
        let tests = &self.program.tests;
        result.launches = tests.len();
        let mut miss = |test: &Test, cause| {
            result.misses.push(Miss {
                test: Some(test.name.clone()),
                cause,
            })
        };
        let mut batches = vec![(0..tests.len()).collect::<Vec<_>>()];
        while let Some(batch) = batches.pop() {
            if batch.is_empty() {
                continue;
            }
            let report = self.run_kpipe(&batch)?;
            if report.status == Some(Blame::Usage as i32) && batch.len() > 1 {
                batches.extend(batch.iter().rev().map(|&number| vec![number]));
                continue;
            }
            for (place, &number) in batch.iter().enumerate() {
                let (test, launch) = (&tests[number], report.launches.get(place));
                result
                    .devices
                    .extend(launch.map(|launch| match launch.device {
                        DeviceKind::Cuda => "a GPU",
                        DeviceKind::Sim => "the simulator",
                    }));
                match launch.map_or(LaunchStatus::Skipped, |launch| launch.status) {
                    LaunchStatus::Skipped => miss(test, report.cause(&test.kernel)),
                    LaunchStatus::Failed => {
                        miss(test, describe(report.errors().next_back()));
                        batches.push(batch[place + 1..].to_vec());
                        break;
                    }
                    LaunchStatus::Passed | LaunchStatus::Unchecked => {
                        match (self.first_difference(number, test)?, test.must_be_wrong) {
                            (Some(difference), false) => miss(test, difference),
                            (None, true) => miss(test, "it matches, but must not".to_owned()),
                            _ => {}
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn first_difference(&self, number: usize, test: &Test) -> Result<Option<String>> {
        for (&index, output) in &test.outputs {
            let (Argument::Buffer(wanted) | Argument::Image { pixels: wanted, .. }) = output else {
                bail!("output {index} of `{}` is no buffer", test.name)
            };
            let file = pipeline::saved_file(number, index);
            let saved = fs::read(self.folder.join(&file))
                .with_context(|| format!("kpipe did not save {file}"))?;
            if let Some(difference) = wanted.first_difference(&saved) {
                return Ok(Some(format!("wrong result: argument {index} {difference}")));
            }
        }
        Ok(None)
    }

    fn run_kpipe(&self, tests: &[usize]) -> Result<Report> {
        pipeline::write(self.folder, self.program, tests)?;
        let output = Command::new(&self.runner.kpipe)
            .args(["run", "--json", "-j", "1", "--device", &self.runner.device])
            .env("KPIPE_CACHE_DIR", self.cache)
            .current_dir(self.folder)
            .output()
            .context("cannot start kpipe")?;
        let report = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| {
            let message = format!("kpipe gave no report ({})", output.status);
            Report {
                launches: Vec::new(),
                diagnostics: vec![Diagnostic::error(diagnostic::CRASH, message)],
                status: None,
            }
        });
        if output.status.code() == Some(Blame::Missing as i32) {
            bail!("{}", describe(report.errors().next()));
        }
        Ok(Report {
            status: output.status.code(),
            ..report
        })
    }
}
