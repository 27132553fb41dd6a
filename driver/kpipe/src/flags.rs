//! The flags that several commands share.

use std::num::NonZero;
use std::path::PathBuf;
use std::{slice, thread};

use clap::{Args, ValueEnum};
use kpipe_device::{DeviceChoice, DeviceSettings};
use kpipe_formats::arch::Arch;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use kpipe_formats::source::{Language, Stage};
use kpipe_formats::text::suggest;
use kpipe_protocol::names::KernelFilter;

#[derive(Args, Clone)]
pub struct BuildFlags {
    /// The built folder [default: kpipe-out, beside the pipeline file if there is one]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Architectures to build for, such as sm_90 [default: the pipeline file's, else the GPU's, else sm_80]
    #[arg(long, value_delimiter = ',')]
    pub arch: Vec<Arch>,
    /// Stop at optimized IR, or at PTX that ptxas has not seen, and launch nothing
    #[arg(long, value_name = "STAGE")]
    pub stop_after: Option<StopAfter>,
    /// Neither read nor write the cache of built kernels
    #[arg(long)]
    pub no_cache: bool,
    /// Write where the build's time went, for Perfetto
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    #[command(flatten)]
    pub work: WorkFlags,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum StopAfter {
    Ir,
    Ptx,
}

impl BuildFlags {
    pub fn last_stage(&self) -> Stage {
        match self.stop_after {
            Some(StopAfter::Ir) => Stage::Ir,
            Some(StopAfter::Ptx) => Stage::Ptx,
            None => Stage::Cubin,
        }
    }
}

/// Which kernels, on how many cores, for which device.
#[derive(Args, Clone)]
pub struct WorkFlags {
    /// Only the kernels whose name matches; may be repeated
    #[arg(long = "kernel", value_name = "GLOB")]
    pub kernels: Vec<String>,
    /// Keep at most N cores busy [default: all]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    jobs: Option<u16>,
    /// What runs the launches; `auto` is the GPU if there is one, else the simulator
    #[arg(long, default_value = "auto")]
    device: Device,
}

#[derive(Clone, Copy, ValueEnum)]
enum Device {
    Auto,
    Cuda,
    Sim,
}

impl WorkFlags {
    pub fn check_kernel_globs(&self, kernels: &[&str]) -> Result<(), Failure> {
        check_kernel_globs(&self.kernels, kernels)
    }

    pub fn jobs(&self) -> usize {
        self.jobs.map_or_else(cores, usize::from)
    }

    pub fn device(&self) -> DeviceChoice {
        match self.device {
            Device::Auto => DeviceChoice::Auto,
            Device::Cuda => DeviceChoice::Cuda,
            Device::Sim => DeviceChoice::Sim,
        }
    }
}

/// Refuses a `--kernel` that matches none of the kernels, since doing nothing would pass for success.
pub fn check_kernel_globs(globs: &[String], kernels: &[&str]) -> Result<(), Failure> {
    for glob in globs {
        let filter = KernelFilter::new(slice::from_ref(glob));
        if !kernels.iter().any(|name| filter.accepts(name)) {
            let error = Code::UnknownKernel.error(format!("`--kernel {glob}` matches no kernel"));
            return Err(Failure::usage(
                error.help(suggest(glob, "kernels", kernels)),
            ));
        }
    }
    Ok(())
}

/// What the simulator looks for, and for how long.
#[derive(Args)]
pub struct SimFlags {
    /// Run on the simulator, and check for more
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    pub check: Vec<Check>,
    /// How many steps the simulator gives a block before it counts as endless [default: 100000000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub step_limit: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Check {
    /// Races, reads of uninitialized shared memory, and divergent barriers
    Races,
    /// Those, and all else that CUDA's memory model leaves undefined
    Strict,
}

impl SimFlags {
    pub fn settings(&self, choice: DeviceChoice) -> DeviceSettings {
        let mut settings = DeviceSettings::default();
        settings.choice = choice;
        settings.step_limit = self.step_limit;
        settings.check = match self.check.iter().max() {
            None => kpipe_device::Check::Off,
            Some(Check::Races) => kpipe_device::Check::Races,
            Some(Check::Strict) => kpipe_device::Check::Strict,
        };
        settings
    }

    /// The same flags, for another kpipe.
    pub fn spelt(&self) -> Vec<String> {
        let checks = self.check.iter().filter_map(Check::to_possible_value);
        let checks = checks.map(|check| format!("--check={}", check.get_name()));
        let step_limit = self.step_limit.map(|steps| format!("--step-limit={steps}"));
        step_limit.into_iter().chain(checks).collect()
    }
}

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

#[derive(Args)]
pub struct LanguageFlag {
    /// opencl (or cl), cuda (or cu), llvm (or ir), or ptx [default: by extension]
    #[arg(short = 'x', value_name = "LANGUAGE", value_parser = language)]
    pub language: Option<Language>,
}

pub fn language(written: &str) -> Result<Language, String> {
    let compilers_names = [
        ("cl", Language::OpenCl),
        ("cu", Language::Cuda),
        ("ir", Language::Llvm),
    ];
    let found = Language::NAMES
        .into_iter()
        .chain(compilers_names)
        .find(|(name, _)| *name == written);
    found
        .map(|(_, language)| language)
        .ok_or_else(|| suggest(written, "languages", &Language::NAMES.map(|(name, _)| name)))
}
