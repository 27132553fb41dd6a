//! Runs piglit's OpenCL program tests through `kpipe run`, and prints how many are right.

mod argument;
mod errata;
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
use kpipe_bench::runner;
use rayon::prelude::*;

/// Runs piglit's OpenCL program tests through `kpipe run`. Exits 1 on a miss.
#[derive(Parser)]
struct Options {
    /// Run only the programs whose path contains one of these
    filters: Vec<String>,
    /// Run the fixed sample that CI runs
    #[arg(long)]
    sample: bool,
    /// Only unpack piglit, and print its folder
    #[arg(long)]
    fetch: bool,
    #[command(flatten)]
    kpipe: runner::KpipeFlag,
    /// Passed on to kpipe
    #[arg(long, default_value = "auto")]
    device: String,
    #[command(flatten)]
    cache: runner::CacheFlag,
    /// Keep each program's pipeline file and buffers in a folder under this one
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

fn main() -> ExitCode {
    runner::exit_code(run_suite(Options::parse()))
}

/// Whether there was no miss.
fn run_suite(options: Options) -> Result<bool> {
    let kpipe = options.kpipe.path()?;
    let root = suite::fetch(&options.cache.folder("piglit")?)?;
    if options.fetch {
        println!("{}", root.display());
        return Ok(true);
    }
    let mut names = if options.sample {
        suite::sample()
    } else {
        suite::all(&root)?
    };
    if !options.filters.is_empty() {
        names.retain(|name| options.filters.iter().any(|filter| name.contains(filter)));
    }
    ensure!(
        !names.is_empty(),
        "no program's path contains {}",
        options.filters.join(" or ")
    );

    let start = Instant::now();
    let runner = run::Runner {
        kpipe,
        device: options.device,
        root,
        keep: options.keep,
    };
    let results = names
        .par_iter()
        .with_max_len(1)
        .map(|name| runner.run(name).with_context(|| name.clone()))
        .collect::<Result<Vec<_>>>()?;
    print!("{}", table::render(&results));
    println!(
        "{:.0} s on {} threads",
        start.elapsed().as_secs_f64(),
        rayon::current_num_threads()
    );
    Ok(results.iter().all(|result| result.misses.is_empty()))
}
