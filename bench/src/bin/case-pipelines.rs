//! Writes a pipeline file for each case that runs, so that the GPU check can take them along.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use kpipe_bench::case::Case;

/// Writes OUT/NAME/pipeline.toml for each case in FOLDERS that has expected values.
#[derive(Parser)]
struct Options {
    out: PathBuf,
    #[arg(required = true)]
    folders: Vec<PathBuf>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    for folder in &options.folders {
        for case in Case::all_in(folder)? {
            if !case.expected_out()?.is_empty() {
                let place = options.out.join(case.name());
                fs::create_dir_all(&place)?;
                fs::write(place.join("pipeline.toml"), case.pipeline(&[])?)?;
            }
        }
    }
    Ok(())
}
