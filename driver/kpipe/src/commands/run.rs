//! `kpipe run`: from a pipeline file to checked results.

use std::path::PathBuf;

use kpipe_formats::diagnostic::Failure;
use kpipe_formats::source::Stage;
use kpipe_formats::{built, pipeline};

use crate::building::{self, Build};
use crate::flags::{BuildFlags, SimFlags};
use crate::launching::{self, Launcher};
use crate::output::Console;
use crate::save::Destination;

#[derive(clap::Args)]
pub struct Args {
    /// The pipeline file, or its folder
    #[arg(default_value = pipeline::FILE_NAME)]
    pipeline: PathBuf,
    #[command(flatten)]
    flags: BuildFlags,
    #[command(flatten)]
    sim: SimFlags,
}

pub fn run(
    Args {
        pipeline,
        flags,
        sim,
    }: &Args,
    console: &mut Console,
) -> Result<(), Failure> {
    let (pipeline, home) = building::read_pipeline(pipeline, console)?;
    let mut device = launching::open_device(flags.work.device(), &flags.work, sim.options())?;
    let build = Build::of_pipeline(&pipeline, &home, flags, console)?;
    let plan = build.bind(&pipeline.plan)?;
    // Written before the launches, so that the PTX is there to read when a kernel hangs.
    build.write(console)?;

    let launcher = Launcher {
        console,
        saves: Destination::Beside(&pipeline.root),
        request: Some(&build.request),
    };
    if flags.last_stage() == Stage::Cubin {
        launcher.run(&mut *device, &plan);
    } else {
        launcher.skip(device.kind(), &pipeline.plan);
    }
    built::replace_report(&build.folder, &console.report)
}
