//! Runs piglit's OpenCL program tests through `kpipe run`, and prints how many are right.

mod argument;
mod header;
mod number;
mod pipeline;
mod run;
mod suite;
mod table;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use rayon::prelude::*;

/// Runs piglit's OpenCL program tests through `kpipe run`. Exits 1 on a miss.
#[derive(Parser)]
struct Options {
    /// Run only the programs whose path contains one of these
    filters: Vec<String>,
    /// Run the fixed sample that CI runs
    #[arg(long)]
    sample: bool,
    /// The kpipe to test [default: the one beside this program]
    #[arg(long, value_name = "PATH")]
    kpipe: Option<PathBuf>,
    /// Passed on to kpipe
    #[arg(long, default_value = "auto")]
    device: String,
    /// Where piglit is unpacked [default: `piglit` in cargo's target folder]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Keep each program's pipeline file and buffers in a folder under this one
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

fn main() -> ExitCode {
    match run_suite(Options::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

/// Whether there was no miss.
fn run_suite(options: Options) -> Result<bool> {
    let this = std::env::current_exe()?;
    let kpipe = std::path::absolute(options.kpipe.unwrap_or_else(|| this.with_file_name("kpipe")))?;
    ensure!(
        kpipe.is_file(),
        "there is no {}: run `cargo build --workspace`, or give --kpipe",
        kpipe.display()
    );
    let cache = match options.cache {
        Some(cache) => cache,
        None => this.ancestors().nth(2).context("give --cache")?.join("piglit"),
    };

    let root = suite::fetch(&cache)?;
    let mut names = if options.sample { suite::sample() } else { suite::all(&root)? };
    if !options.filters.is_empty() {
        names.retain(|name| options.filters.iter().any(|filter| name.contains(filter)));
    }
    ensure!(!names.is_empty(), "no program's path contains {}", options.filters.join(" or "));

    let start = Instant::now();
    let runner = run::Runner { kpipe, device: options.device, root, keep: options.keep };
    let results = names
        .par_iter()
        .with_max_len(1)
        .map(|name| runner.run(name).with_context(|| name.clone()))
        .collect::<Result<Vec<_>>>()?;
    print!("{}", table::render(&results));
    println!("{:.0} s on {} threads", start.elapsed().as_secs_f64(), rayon::current_num_threads());
    Ok(results.iter().all(|result| result.misses.is_empty()))
}
