//! `kpipe build`: `run` without the launches.

use std::path::PathBuf;

use kpipe_formats::diagnostic::Failure;
use kpipe_formats::pipeline;

use crate::building::{self, Build};
use crate::flags::BuildFlags;
use crate::output::{Console, summary};

#[derive(clap::Args)]
pub struct Args {
    /// The pipeline file, or its folder
    #[arg(default_value = pipeline::FILE_NAME)]
    pipeline: PathBuf,
    #[command(flatten)]
    flags: BuildFlags,
}

pub fn run(Args { pipeline, flags }: &Args, console: &mut Console) -> Result<(), Failure> {
    let (pipeline, home) = building::read_pipeline(pipeline, console)?;
    let build = Build::of_pipeline(&pipeline, &home, flags, console)?;
    build.bind(&pipeline.plan)?;
    summary::kernels(console);
    build.write(console)
}
