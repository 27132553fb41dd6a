//! Times whole `kpipe compile` commands: with one job and two, and beside nvcc on the same files.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use kpipe_bench::workload;
use kpipe_tools::Toolkit;

/// Prints the median time of each command. The commands take turns, so that noise falls on all alike.
#[derive(Parser)]
struct Options {
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

fn seconds(command: &mut Command) -> Result<f64> {
    let start = Instant::now();
    let output = command.stdin(Stdio::null()).output().with_context(|| format!("{command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(start.elapsed().as_secs_f64())
}

fn main() -> Result<()> {
    let options = Options::parse();
    let kpipe = std::env::current_exe()?.with_file_name("kpipe");
    let nvcc = Toolkit::find().map_err(|_| anyhow!("run `kpipe setup` first"))?.root.join("bin/nvcc");
    let folder = tempfile::tempdir()?;
    let many = folder.path().join("100-kernels.cu");
    std::fs::write(&many, workload::cuda_kernels(100))?;
    let examples = glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/examples/*/*.cu"))?;
    let files: Vec<PathBuf> = examples.chain([Ok(many)]).collect::<Result<_, _>>()?;

    println!(
        "| File | kpipe -j 1 | kpipe -j 2 | nvcc | -j 1 / -j 2 | nvcc / kpipe -j 2 |\n|---|---|---|---|---|---|"
    );
    for file in &files {
        let ours = |jobs: &str| {
            command(&kpipe, &["compile", "--arch", "sm_90", "--no-cache", "-j", jobs], file, folder.path())
        };
        let mut commands = [
            ours("1"),
            ours("2"),
            command(&nvcc, &["-cubin", "-arch=sm_90", "--split-compile=2"], file, folder.path()),
        ];
        let mut times = [const { Vec::new() }; 3];
        // The first round warms the file cache and precompiles the headers.
        for round in 0..=options.rounds {
            for (command, times) in commands.iter_mut().zip(&mut times) {
                times.extend(Some(seconds(command)?).filter(|_| round > 0));
            }
        }
        let [one, two, theirs] = times.map(|mut times| {
            times.sort_by(f64::total_cmp);
            times[times.len() / 2] * 1000.0
        });
        let name = file.file_name().unwrap_or_default().display();
        println!(
            "| {name} | {one:.0} ms | {two:.0} ms | {theirs:.0} ms | {:.2} | {:.1} |",
            one / two,
            theirs / two
        );
    }
    Ok(())
}

fn command(program: &Path, flags: &[&str], file: &Path, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.args(flags).arg(file).current_dir(folder);
    command
}
