//! `kpipe run`: from a pipeline file to checked results.

use std::path::PathBuf;

use kpipe_formats::diagnostic::Failure;
use kpipe_formats::pipeline;
use kpipe_formats::source::Stage;

use crate::building::{self, Build, Project};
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

pub fn run(args: &Args, console: &mut Console) -> Result<(), Failure> {
    let flags = &args.flags;
    let record =
        |failure: &Failure| building::record_pipeline_failure(&args.pipeline, flags, failure);
    let project = Project::read(&args.pipeline, console).inspect_err(record)?;
    let pipeline = &project.pipeline;
    let mut device = launching::open_device(&args.sim.settings(flags.work.device()), &flags.work)?;
    let build = Build::of_pipeline(&project, flags, console).inspect_err(record)?;
    let plan = build.bind(&project).inspect_err(record)?;
    // Written before the launches, so that the PTX is there to read when a kernel hangs.
    let receipt = build.write(console)?;

    let saves = Destination::Beside(&pipeline.root);
    saves.check(&pipeline.plan, &mut console.guard)?;
    let launcher = Launcher {
        console,
        saves,
        request: Some(&build.request),
    };
    if flags.last_stage() == Stage::Cubin {
        launcher.run(&mut *device, &plan);
    } else {
        launcher.skip(device.kind(), &pipeline.plan);
    }
    receipt.replace_report(&console.report)
}
