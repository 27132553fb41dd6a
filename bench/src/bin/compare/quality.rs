//! The machine code of kpipe and of nvcc, kernel by kernel.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use kpipe_bench::runner;
use kpipe_formats::cubin::instruction_count;

use crate::{Bench, peers};

pub fn run(bench: &Bench, files: &[PathBuf]) -> Result<()> {
    let report = runner::report(&mut bench.compile(files, &[], false))?;
    println!(
        "| Kernel | SASS instructions | nvcc's | Ratio | Registers | nvcc's | Spilled bytes | nvcc's |\n|---|---|---|---|---|---|---|---|"
    );
    let mut ratios = Vec::new();
    for kernel in &report.kernels {
        let (entry, used) = kernel
            .entry
            .as_deref()
            .zip(kernel.resources)
            .with_context(|| format!("{} failed", kernel.name))?;
        let output = peers::nvcc(bench, kernel.source.as_ref(), 0)
            .args(["-Xptxas", "-v"])
            .output()?;
        ensure!(output.status.success(), "nvcc failed on {}", kernel.source);
        let log = String::from_utf8_lossy(&output.stderr);
        let log = log
            .split_once(&format!("'{entry}'"))
            .context("nvcc has no such kernel")?
            .1;
        let before = |unit: &str| {
            log.split_once(unit)
                .and_then(|(head, _)| head.rsplit(' ').next())
                .unwrap_or("?")
        };
        let count = |cubin: PathBuf| {
            instruction_count(&std::fs::read(cubin)?, entry).context("the cubin has no such kernel")
        };
        let (ours, theirs) = (
            count(kernel.files.cubin.clone().context("no cubin")?.into())?,
            count(peers::output(bench, 0))?,
        );
        let ratio = ours as f64 / theirs as f64;
        let (registers, spills) = (before(" registers"), before(" bytes spill stores"));
        println!(
            "| `{}` | {ours} | {theirs} | {ratio:.2} | {} | {registers} | {} | {spills} |",
            kernel.name, used.registers, used.spill_bytes
        );
        ratios.push(ratio);
    }
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    println!("\nSASS instructions against nvcc's, geometric mean: {mean:.3}");
    Ok(())
}
