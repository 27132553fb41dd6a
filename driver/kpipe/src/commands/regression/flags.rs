//! The flags that `diff`, `bisect` and `reduce` share.

use std::path::{self, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum};
use kpipe_bisect::metric::{Limit, Metric};
use kpipe_bisect::step::{self, Runner, Steps};
use kpipe_device::DeviceChoice;
use kpipe_formats::arch::Arch;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use kpipe_formats::pipeline;

use crate::building;
use crate::flags::{SimFlags, WorkFlags};

#[derive(Args)]
pub struct MetricFlags {
    /// A kernel is bad when this figure exceeds --limit
    #[arg(long, requires = "limit")]
    metric: Option<MetricName>,
    /// The highest figure that is good
    #[arg(long, value_name = "N", requires = "metric", value_parser = limit)]
    limit: Option<f64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum MetricName {
    Registers,
    /// Bytes of spill stores
    Spills,
    /// Of SASS
    Instructions,
    /// A launch's milliseconds, on a GPU
    Time,
}

fn limit(written: &str) -> Result<f64, &'static str> {
    written
        .parse()
        .ok()
        .filter(|most: &f64| most.is_finite() && *most >= 0.0)
        .ok_or("it must be a number, 0 or more")
}

impl MetricFlags {
    /// Fails if the metric needs a GPU that `device` doesn't give.
    pub fn limit(&self, device: DeviceChoice) -> Result<Option<Limit>, Failure> {
        let metric = match self.metric {
            None => return Ok(None),
            Some(MetricName::Registers) => Metric::Registers,
            Some(MetricName::Spills) => Metric::Spills,
            Some(MetricName::Instructions) => Metric::Instructions,
            Some(MetricName::Time) if device == DeviceChoice::Sim => {
                let message = "`--metric time` needs a GPU, and can't be used with `--device sim`";
                return Err(Failure::usage(Code::Usage.error(message)));
            }
            Some(MetricName::Time) => {
                kpipe_device::probe_gpu()
                    .map(|_| Metric::Time)
                    .map_err(|why| {
                        let error =
                            Code::NoDevice.error(format!("`--metric time` needs a GPU: {why}"));
                        Failure::missing(error.help("`--metric instructions` needs none"))
                    })?
            }
        };
        Ok(self.limit.map(|most| Limit { metric, most }))
    }
}

/// What each step builds and launches, and how.
#[derive(Args)]
pub struct StepFlags {
    /// The pipeline file, or its folder
    #[arg(default_value = pipeline::FILE_NAME)]
    pipeline: PathBuf,
    /// Architectures to build for [default: the pipeline file's, else the GPU's, else sm_80]
    #[arg(long, value_delimiter = ',')]
    arch: Vec<Arch>,
    /// Neither read nor write the cache of built kernels
    #[arg(long)]
    no_cache: bool,
    /// A shell command that alone judges each step: 0 is good, 125 skips it, and 1 to 127 is bad
    #[arg(long, value_name = "COMMAND")]
    test: Option<String>,
    /// How long one step may take
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    #[command(flatten)]
    pub work: WorkFlags,
    #[command(flatten)]
    sim: SimFlags,
}

impl StepFlags {
    /// As typed.
    pub fn file(&self) -> PathBuf {
        building::pipeline_file(&self.pipeline)
    }

    pub fn absolute_file(&self) -> Result<PathBuf, Failure> {
        path::absolute(self.file()).or_else(|_| building::current_folder())
    }

    pub fn steps(&self, limit: Option<Limit>) -> Result<Steps, Failure> {
        if limit.is_some() && self.test.is_some() {
            let message = "`--test` alone judges each step, so it can't be used with `--metric`";
            return Err(Failure::usage(Code::Usage.error(message)));
        }
        let mut steps = Steps::from(&self.runner(limit)?);
        steps.test.clone_from(&self.test);
        Ok(steps)
    }

    fn runner(&self, limit: Option<Limit>) -> Result<Runner, Failure> {
        let jobs = format!("--jobs={}", self.work.jobs());
        let mut build_flags = vec![jobs.clone()];
        build_flags.extend(self.arch.iter().map(|arch| format!("--arch={arch}")));
        build_flags.extend(
            self.work
                .kernels
                .iter()
                .map(|glob| format!("--kernel={glob}")),
        );
        build_flags.extend(self.no_cache.then(|| "--no-cache".to_owned()));

        let mut launch_flags = vec![jobs];
        launch_flags.extend(match self.work.device() {
            DeviceChoice::Auto => None,
            DeviceChoice::Cuda => Some("--device=cuda".to_owned()),
            DeviceChoice::Sim => Some("--device=sim".to_owned()),
        });
        launch_flags.extend(self.sim.spelt());
        let timeout = Duration::from_secs(self.timeout.into());
        Ok(Runner {
            kpipe: step::this_program()?,
            build_flags,
            launch_flags,
            env: Vec::new(),
            limit,
            timeout,
        })
    }
}
