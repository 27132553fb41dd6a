//! The part of `scripts/gpu-check.sh` that uses the GPU: many built folders in one process and one context.
//!
//! Each line that it prints starts with a word for the script: `device`, `say`, `time`, or the `verdict`
//! that ends a folder.

use std::io::Read;
use std::path::{Path, PathBuf};

use kpipe_device::{BoundPlan, Built, Device, DeviceChoice, Observer, SimOptions};
use kpipe_formats::built::BuiltFolder;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Failure};
use kpipe_formats::plan::{Buffer, Save};

use crate::output::Console;

const TIMED_ROUNDS: usize = 9;

#[derive(clap::Args)]
pub struct Args {
    /// Time the launches, in place of comparing them with the simulator's
    #[arg(long)]
    time: bool,
    folders: Vec<PathBuf>,
}

pub fn run(args: &Args, console: &mut Console) -> Result<(), Failure> {
    let mut gpu = kpipe_device::open(DeviceChoice::Cuda, SimOptions::default())?;
    console.text(&format!("device {}\n", gpu.description()));
    for folder in &args.folders {
        let errors = check(folder, args.time, &mut *gpu, console)
            .unwrap_or_else(|failure| failure.diagnostics);
        for error in &errors {
            let first = format!("error[{}]: {error}", error.code);
            for line in [&first]
                .into_iter()
                .chain(&error.notes)
                .flat_map(|text| text.lines())
            {
                console.text(&format!("say {line}\n"));
            }
        }
        let has = |code| errors.iter().any(|error| error.is(code));
        let verdict = if has(Code::DeviceDifference) {
            "differs"
        } else if errors.is_empty() {
            "agrees"
        } else {
            "fails"
        };
        console.text(&format!("verdict {verdict}\n"));
        // A fault spoils the context for good. The script starts another process for the rest.
        if has(Code::GpuError) {
            break;
        }
    }
    Ok(())
}

fn check(
    folder: &Path,
    time: bool,
    gpu: &mut dyn Device,
    console: &mut Console,
) -> Result<Vec<Diagnostic>, Failure> {
    let (folder, extensions) = BuiltFolder::read_extended(folder)?;
    let Some(plan) = folder.plan.as_ref().filter(|_| folder.failed.is_empty()) else {
        let message = "the folder has no pipeline file, or kernels that failed to build";
        return Ok(vec![Code::BuiltFolder.error(message)]);
    };
    let built = Built {
        units: &folder.units,
        failed: &folder.failed,
        left_out: &folder.left_out,
    };
    let bound = kpipe_device::bind_extended(plan, &extensions, &built)?;
    if time {
        return Ok(print_times(gpu, &bound, console)
            .err()
            .into_iter()
            .collect());
    }
    let mut simulator = kpipe_device::open(DeviceChoice::Sim, SimOptions::default())?;
    let mut found =
        kpipe_device::cross_check(&mut *simulator, gpu, &bound, &mut NoFiles).diagnostics;
    found.retain(Diagnostic::is_error);
    Ok(found)
}

fn print_times(
    gpu: &mut dyn Device,
    bound: &BoundPlan,
    console: &mut Console,
) -> Result<(), Diagnostic> {
    let launches = kpipe_device::time_launches(gpu, bound, TIMED_ROUNDS)?;
    for (call, (name, mut times)) in bound.calls().zip(launches) {
        times.sort();
        let Some(median) = times.get(TIMED_ROUNDS / 2).filter(|time| !time.is_zero()) else {
            return Err(
                Code::GpuError.error(format!("the events around `{name}` measured no time"))
            );
        };
        let (microseconds, source) = (median.as_secs_f64() * 1e6, &call.unit.source);
        console.text(&format!("time {microseconds:.1}\t{source}\t{name}\n"));
    }
    Ok(())
}

struct NoFiles;

impl Observer for NoFiles {
    fn save(&mut self, _: &Save, _: &Buffer, _: &mut dyn Read) -> Result<(), Diagnostic> {
        Ok(())
    }
}
