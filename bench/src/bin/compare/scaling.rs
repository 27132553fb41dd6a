//! How a build's time grows with its kernels, and shrinks with jobs and with the cache.

use std::process::Command;

use anyhow::{Context, Result};
use kpipe_bench::{runner, workload};

use crate::turns::{Contender, finish, in_turns, show, time};
use crate::{Bench, peers};

fn on_one_core(command: &Command) -> Result<()> {
    let settings = command.get_envs();
    let mut pinned = Command::new("taskset");
    pinned
        .args(["--cpu-list", "0"])
        .arg(command.get_program())
        .args(command.get_args())
        .envs(settings.filter_map(|(name, value)| Some((name, value?))));
    finish(&mut pinned)
}

pub fn run(bench: &Bench) -> Result<()> {
    let write = |count: usize| {
        let file = bench.scratch.path().join(format!("{count}.cu"));
        std::fs::write(&file, workload::cuda_kernels(count)).map(|()| [file])
    };
    let (hundred, thousand) = (write(100)?, write(1000)?);
    let build = |files, jobs, keep| finish(&mut bench.compile(files, &["-j", jobs], keep));
    let contenders: [Contender<'_>; 4] = [
        &|| on_one_core(&peers::nvcc(bench, &hundred[0], 0)),
        &|| on_one_core(&bench.compile(&hundred, &["-j", "1"], false)),
        &|| build(&hundred, "2", false),
        &|| build(&hundred, "2", true),
    ];
    let [nvcc, one, two, again] = in_turns(contenders, bench.rounds)?;

    let edited = workload::cuda_kernels(100).replace("sum = 50.5f", "sum = 50.25f");
    std::fs::write(&hundred[0], format!("// One more line.\n{edited}"))?;
    let rebuilt = runner::report(&mut bench.compile(&hundred, &[], true))?
        .kernels
        .iter()
        .filter(|kernel| !kernel.cached)
        .count();
    let large = time(&mut || build(&thousand, "2", false))?;

    let pipeline = bench.scratch.path().join("pipeline.toml");
    std::fs::write(
        &pipeline,
        format!(
            "source = [{{ path = '1000.cu' }}]\ntarget.arch = '{}'",
            crate::ARCH
        ),
    )?;
    let report = runner::report(
        Command::new(&bench.kpipe)
            .args(["bench", "--runs", "1", "-j", "2"])
            .arg(pipeline),
    )?;
    let memory = report.bench.context("`kpipe bench` failed")?;

    println!("| One file of 100 kernels | Measured | Ratio |\n|---|---|---|");
    println!(
        "| nvcc, on one core | {} | |\n| `-j 1`, on one core | {} | {:.2} times as fast as nvcc |",
        show(nvcc),
        show(one),
        nvcc.median / one.median
    );
    println!(
        "| `-j 2` | {} | {:.2} times as fast as `-j 1` |",
        show(two),
        one.median / two.median
    );
    println!(
        "| Again, with nothing changed | {} | {:.1}% of the time |",
        show(again),
        100.0 * again.median / two.median
    );
    println!("| One kernel edited, and a line inserted above it | {rebuilt} rebuilt | |");
    println!(
        "| 1,000 kernels, `-j 2` | {large:.0} ms | {:.1} times the time |",
        large / two.median
    );
    println!(
        "| Their peak memory | {:.0} MiB in all, {:.0} MiB for a worker | |\n",
        memory.total_mib.median, memory.worker_mib.median
    );
    Ok(())
}
