//! Runs a pipeline file's launches through an OpenCL implementation, checks them and times them.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use kpipe_bench::opencl::Host;
use kpipe_bench::runner;
use kpipe_device::compare_contents;
use kpipe_formats::plan::Wanted;

/// Runs a pipeline file's launches through an OpenCL implementation. Exits 1 on a wrong result.
#[derive(Parser)]
struct Options {
    pipeline: PathBuf,
    /// Part of the OpenCL platform's name, or `oclgrind`
    #[arg(long, default_value = "pocl")]
    platform: String,
    /// Run all launches this often, and report the least time of each
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
    /// Write the files that `save` names into this folder
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    #[command(flatten)]
    kpipe: runner::KpipeFlag,
}

fn main() -> ExitCode {
    runner::exit_code(run(Options::parse()))
}

fn run(options: Options) -> Result<bool> {
    let host = Host {
        kpipe: &options.kpipe.path()?,
        platform: &options.platform,
        repeats: options.repeats,
    };
    let run = host.run(&options.pipeline)?;
    let plan = &run.pipeline.plan;
    println!("{}", run.platform);
    let mut all_right = true;
    for (launch, launched) in plan.launches.iter().zip(&run.launches) {
        let mut status = if launch.expectations.is_empty() {
            "unchecked"
        } else {
            "passed"
        };
        for expectation in &launch.expectations {
            let (buffer, got) = (
                &plan.buffers[expectation.buffer],
                &launched.contents[&expectation.buffer],
            );
            let wanted = match &expectation.wanted {
                Wanted::Bytes(bytes) => &bytes.to_vec()?,
                Wanted::Buffer(other) => &launched.contents[other],
            };
            if let Some(differences) = compare_contents(buffer, got, wanted, expectation.tolerance)
            {
                eprintln!(
                    "{}: in {}, {}",
                    launch.name,
                    buffer.label(),
                    differences.describe("got", "wanted")
                );
                (status, all_right) = ("failed", false);
            }
        }
        println!(
            "{status:>9} {:>10.3} ms  {}",
            launched.seconds * 1e3,
            launch.name
        );
        let Some(folder) = &options.save else {
            continue;
        };
        fs::create_dir_all(folder)?;
        for save in &launch.saves {
            let path = folder.join(save.path.file_name().unwrap_or_default());
            File::create(&path)
                .and_then(|mut file| {
                    plan.buffers[save.buffer].save(
                        &mut &launched.contents[&save.buffer][..],
                        &path,
                        &mut file,
                    )
                })
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
    }
    Ok(all_right)
}
