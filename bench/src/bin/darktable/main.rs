//! Builds all of darktable's kernels, and compares some of them with PoCL on a generated picture.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use kpipe_bench::opencl::Host;
use kpipe_bench::{package, runner};
use kpipe_device::compare_contents;
use kpipe_formats::plan::Tolerance;

/// The picture's values lie between 0 and 1. It leaves an 8-bit channel no room.
const TOLERANCE: Tolerance = Tolerance::Close {
    rtol: 1e-5,
    atol: 1e-5,
};

/// Builds darktable's kernels, and compares some with PoCL. Exits 1 on a failure or a difference.
#[derive(Parser)]
struct Options {
    #[command(flatten)]
    kpipe: runner::KpipeFlag,
    /// Passed on to kpipe
    #[arg(long, default_value = "auto")]
    device: String,
    #[command(flatten)]
    cache: runner::CacheFlag,
}

fn main() -> ExitCode {
    runner::exit_code(run(Options::parse()))
}

fn run(options: Options) -> Result<bool> {
    let kpipe = options.kpipe.path()?;
    let cache = options.cache.folder("darktable")?;
    let root = package::fetch(&cache, "darktable", "usr/share/darktable", &["kernels"])?;
    let scratch = tempfile::tempdir()?;
    std::os::unix::fs::symlink(root.join("kernels"), scratch.path().join("kernels"))?;
    Ok(build_all(&kpipe, scratch.path())?
        & compare_with_pocl(&kpipe, &options.device, scratch.path())?)
}

fn build_all(kpipe: &Path, folder: &Path) -> Result<bool> {
    let mut files = BTreeSet::new();
    for entry in fs::read_dir(folder.join("kernels"))? {
        files.insert(format!("kernels/{}", entry?.file_name().display()));
    }
    files.retain(|file| file.ends_with(".cl"));
    let start = Instant::now();
    let mut compile = Command::new(kpipe);
    compile
        .args(["compile", "--no-cache", "-I", "kernels", "--out", "all"])
        .args(&files)
        .current_dir(folder);
    let report = runner::report(&mut compile)?;
    let (built, failed): (Vec<_>, Vec<_>) = report
        .kernels
        .iter()
        .partition(|kernel| kernel.files.cubin.is_some());
    let whole = files.iter().filter(|&file| {
        built.iter().any(|kernel| kernel.source == *file)
            && failed.iter().all(|kernel| kernel.source != *file)
    });
    let whole = whole.count();
    println!(
        "{whole} of {} files build to cubins, with {} kernels, in {:.0} s",
        files.len(),
        built.len(),
        start.elapsed().as_secs_f64()
    );
    Ok(report.ok && whole == files.len())
}

fn compare_with_pocl(kpipe: &Path, device: &str, folder: &Path) -> Result<bool> {
    let file = folder.join("pipeline.toml");
    fs::write(&file, include_str!("launches.toml"))?;
    let peer = Host {
        kpipe,
        platform: "pocl",
        repeats: 1,
    }
    .run(&file)?;
    let plan = &peer.pipeline.plan;
    let mut command = Command::new(kpipe);
    command.args(["run", "--device", device]).arg(&file);
    command.args(
        plan.launches
            .iter()
            .flat_map(|launch| ["--kernel", &launch.kernel]),
    );
    let report = runner::report(&mut command)?;
    let Some(device) = report.device.filter(|_| report.ok) else {
        return Ok(false);
    };

    println!("{} against {}:", device.description, peer.platform);
    let mut all_agree = true;
    for (launch, launched) in plan.launches.iter().zip(&peer.launches) {
        for save in &launch.saves {
            let (image, wanted) = (&plan.buffers[save.buffer], &launched.contents[&save.buffer]);
            ensure!(
                *wanted != image.bytes.to_vec()?,
                "`{}` leaves {} as it was",
                launch.kernel,
                image.label()
            );
            let differences = compare_contents(
                image,
                &fs::read(folder.join(&save.path))?,
                wanted,
                TOLERANCE,
            );
            all_agree &= differences.is_none();
            let verdict =
                differences.map_or("agrees".to_owned(), |found| found.describe("kpipe", "PoCL"));
            println!("  {:<20}{:<19}{verdict}", launch.kernel, image.label());
        }
    }
    Ok(all_agree)
}
