//! `kpipe bench`: how fast a pipeline builds and, on a GPU, how fast its kernels run.

mod measure;
mod table;

use std::path::{Path, PathBuf};

use kpipe_device::DeviceChoice;
use kpipe_formats::bench::{BenchReport, Spread, Timed};
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Failure};
use kpipe_formats::guard::Role;
use kpipe_formats::pipeline;
use kpipe_formats::report::{DeviceKind, DeviceReport, Report};
use kpipe_formats::source::Stage;
use kpipe_formats::text::decode;

use crate::building::{Build, Project};
use crate::flags::BuildFlags;
use crate::launching;
use crate::output::Console;

#[derive(clap::Args)]
pub struct Args {
    /// The pipeline file, or its folder
    #[arg(default_value = pipeline::FILE_NAME)]
    pipeline: PathBuf,
    /// Builds to time for each figure, after one that warms up
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Write the figures to a file, for a later --baseline
    #[arg(long, value_name = "FILE")]
    save_baseline: Option<PathBuf>,
    /// Compare with what --save-baseline or --json wrote
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    flags: BuildFlags,
}

pub fn run(args: &Args, console: &mut Console) -> Result<(), Failure> {
    console.guard.protect(Role::Data, &args.baseline);
    // To compare with a baseline and then replace it is fair.
    let renews = args.baseline.is_some() && args.baseline == args.save_baseline;
    if !renews {
        console.expect_report(args.save_baseline.as_deref())?;
    }
    let baseline = args.baseline.as_deref().map(read_baseline).transpose()?;
    let project = Project::read(&args.pipeline, console)?;
    let flags = BuildFlags {
        no_cache: true,
        ..args.flags.clone()
    };
    let build = Build::of_pipeline(&project, &flags, console)?;
    let plan = build.bind(&project)?;
    // The time of a build that fails says nothing.
    if !console.report.ok {
        return Ok(());
    }
    let mut bench = measure::builds(&build.request, args.runs.into())?;

    if flags.work.device() != DeviceChoice::Sim && flags.last_stage() == Stage::Cubin {
        let mut device =
            launching::open_device(&launching::plain(flags.work.device()), &flags.work)?;
        if device.kind() == DeviceKind::Cuda {
            console.report.device = Some(DeviceReport {
                kind: device.kind(),
                description: device.description(),
            });
            match kpipe_device::time_launches(&mut *device, &plan, args.runs.into()) {
                Ok(times) => {
                    let timed = |(name, times): (String, Vec<_>)| Timed {
                        name,
                        ms: Spread::of(times.into_iter().map(measure::ms)),
                    };
                    bench.launches = times.into_iter().map(timed).collect();
                }
                Err(fault) => console.diagnose(Blame::Kernel, [fault]),
            }
        }
    }
    if let Some(path) = &args.save_baseline {
        let report = Report {
            bench: Some(bench.clone()),
            ..Report::default()
        };
        let role = if renews { Role::Data } else { Role::Report };
        console.write_json(role, path, &report)?;
    }
    bench.against_baseline = baseline
        .map(|baseline| bench.compare(&baseline))
        .unwrap_or_default();
    console.text(&table::render(&bench, console.report.device.as_ref()));
    console.report.bench = Some(bench);
    Ok(())
}

fn read_baseline(path: &Path) -> Result<BenchReport, Failure> {
    let read = || -> Result<_, Box<dyn std::error::Error>> {
        Ok(
            serde_json::from_str::<Report>(&decode(&std::fs::read(path)?))?
                .bench
                .ok_or("it has no `bench`")?,
        )
    };
    read().map_err(|why| {
        let error = Code::Baseline.error(format!("`{}` is no baseline: {why}", path.display()));
        Failure::usage(error.help("write one with `kpipe bench --save-baseline FILE`"))
    })
}
