//! The launch times of a built folder, for `--metric time`.

use std::path::Path;

use kpipe_bisect::metric;
use kpipe_device::{Built, DeviceChoice, SimOptions};
use kpipe_formats::bench::{BenchReport, Timed};
use kpipe_formats::built::BuiltFolder;
use kpipe_formats::diagnostic::{Diagnostic, Failure};

use crate::output::Console;

const ROUNDS: usize = 25;

pub fn launches(built: &BuiltFolder, folder: &Path) -> Result<Vec<Timed>, Failure> {
    let BuiltFolder {
        units,
        failed,
        left_out,
        plan,
        ..
    } = built;
    let plan = plan
        .as_ref()
        .filter(|plan| !plan.launches.is_empty())
        .ok_or_else(|| {
            Failure::usage(Diagnostic::error(
                "built-folder",
                format!("`{}` has no launches to time", folder.display()),
            ))
        })?;
    let plan = kpipe_device::bind(
        plan,
        &Built {
            units,
            failed,
            left_out,
        },
    )?;
    let mut gpu = kpipe_device::open(DeviceChoice::Cuda, SimOptions::default())?;
    let times = kpipe_device::time_launches(&mut *gpu, &plan, ROUNDS).map_err(Failure::kernel)?;
    let timed = times.into_iter().map(|(name, times)| Timed {
        name,
        ms: metric::steady(times.iter().map(|time| time.as_secs_f64() * 1e3).collect()),
    });
    Ok(timed.collect())
}

/// A bisection's step is a process of its own, since a kernel that hangs takes its process with it.
pub fn run(folder: &Path, console: &mut Console) -> Result<(), Failure> {
    let launches = launches(&BuiltFolder::read(folder)?, folder)?;
    console.report.bench = Some(BenchReport {
        launches,
        ..BenchReport::default()
    });
    Ok(())
}
