//! The launch times of a built folder, for `--metric time`.

use std::path::Path;

use kpipe_bisect::metric;
use kpipe_device::{Built, DeviceChoice};
use kpipe_formats::bench::{BenchReport, Timed};
use kpipe_formats::built::BuiltFolder;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use kpipe_formats::plan::Extensions;

use crate::launching;
use crate::output::Console;

const ROUNDS: usize = 25;

pub fn launches(
    built: &BuiltFolder,
    extensions: &Extensions,
    folder: &Path,
) -> Result<Vec<Timed>, Failure> {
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
            Failure::usage(
                Code::BuiltFolder.error(format!("`{}` has no launches to time", folder.display())),
            )
        })?;
    let plan = kpipe_device::bind_extended(
        plan,
        extensions,
        &Built {
            units,
            failed,
            left_out,
        },
    )?;
    let mut gpu = kpipe_device::open_with(&launching::plain(DeviceChoice::Cuda))?;
    let times = kpipe_device::time_launches(&mut *gpu, &plan, ROUNDS).map_err(Failure::kernel)?;
    let timed = times.into_iter().map(|(name, times)| Timed {
        name,
        ms: metric::steady(times.iter().map(|time| time.as_secs_f64() * 1e3).collect()),
    });
    Ok(timed.collect())
}

/// A bisection's step is a process of its own, since a kernel that hangs takes its process with it.
pub fn run(folder: &Path, console: &mut Console) -> Result<(), Failure> {
    let (built, extensions) = BuiltFolder::read_extended(folder)?;
    let launches = launches(&built, &extensions, folder)?;
    console.report.bench = Some(BenchReport {
        launches,
        ..BenchReport::default()
    });
    Ok(())
}
