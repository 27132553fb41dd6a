//! Asks the simulator's decoder whether it takes every kernel of some PTX files.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::Parser;
use kpipe_bench::runner::exit_code;
use kpipe_sim::{Options, Simulator};

/// Counts the kernels that the simulator would refuse, by file. Exits 1 if there is one.
#[derive(Parser)]
struct Flags {
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

fn main() -> ExitCode {
    exit_code(run(&Flags::parse()))
}

fn run(flags: &Flags) -> Result<bool> {
    let (mut kernels, mut refused) = (0, BTreeMap::<_, Vec<String>>::new());
    for file in &flags.files {
        let unread = |reason: String| anyhow!("{}: {reason}", file.display());
        let text = std::fs::read_to_string(file)?;
        let syntax = kpipe_ptx::parse(&text).map_err(|error| unread(error.to_string()))?;
        let mut simulator = Simulator::new(Options::default());
        let module = simulator.load(&text).map_err(|it| unread(it.message))?;
        for kernel in syntax.functions.iter().filter(|it| it.is_entry) {
            kernels += 1;
            if let Some(refusal) = simulator.refusal(module, &kernel.name) {
                refused.entry(file).or_default().push(refusal.message);
            }
        }
    }
    for (file, reasons) in &refused {
        let (file, count) = (file.display(), reasons.len());
        println!("{file}: {count} refused, the first for {}", reasons[0]);
    }
    let taken = kernels - refused.values().map(Vec::len).sum::<usize>();
    let files = flags.files.len();
    println!("The decoder takes {taken} of {kernels} kernels in {files} files");
    Ok(refused.is_empty())
}
