//! `kpipe build`: `run` without the launches.

use std::path::PathBuf;

use kpipe_formats::diagnostic::Failure;
use kpipe_formats::pipeline;

use crate::building::{self, Build, Project};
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
    let record = |failure: &Failure| building::record_pipeline_failure(pipeline, flags, failure);
    let project = Project::read(pipeline, console).inspect_err(record)?;
    let build = Build::of_pipeline(&project, flags, console).inspect_err(record)?;
    build.bind(&project).inspect_err(record)?;
    summary::kernels(console);
    build.write(console).map(drop)
}
