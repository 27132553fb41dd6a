//! Runs the same IR through kpipe and as an x86 program, and compares the results. `docs/ir.md` has the method.

mod device;
mod draft;
mod host;
mod number;
mod operations;
mod program;
mod random;
mod types;
mod verdict;

use std::fs;
use std::mem::discriminant;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;

use anyhow::Result;
use clap::Parser;
use kpipe_bench::runner::{KpipeFlag, exit_code};
use rayon::prelude::*;

use crate::draft::Draft;
use crate::operations::{Family, Operation};
use crate::program::Program;
use crate::random::Writer;
use crate::types::Ty;
use crate::verdict::{Judge, Tally, Verdict};

const KERNELS_IN_A_MODULE: usize = 250;

#[derive(Parser)]
#[command(
    about = "Compares kpipe's results with x86's, on a table of operations and on random programs"
)]
struct Flags {
    /// Runs the table of every operation on every type
    #[arg(long, required_unless_present = "random")]
    table: bool,
    /// Only the rows whose titles contain one of these
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// Only every Nth row
    #[arg(long, value_name = "N", default_value = "1")]
    every: std::num::NonZeroUsize,
    /// Runs this many random programs
    #[arg(long, value_name = "COUNT")]
    random: Option<u64>,
    /// The first random program's seed; the others count up from it
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Where each failing program is written, once shrunk
    #[arg(long, value_name = "DIR", default_value = "target/differential")]
    out: PathBuf,
    #[command(flatten)]
    kpipe: KpipeFlag,
    /// Flags for `kpipe compile`, such as `-O0` or `--arch sm_75`
    #[arg(last = true)]
    kpipe_flags: Vec<String>,
}

fn main() -> ExitCode {
    exit_code(run(&Flags::parse()))
}

fn run(flags: &Flags) -> Result<bool> {
    let device = device::Device {
        kpipe: flags.kpipe.path()?,
        flags: flags.kpipe_flags.clone(),
    };
    let tester = Tester {
        flags,
        judge: Judge {
            host: host::Host::new()?,
            device,
        },
    };
    let families = operations::all();
    let mut is_sound = true;
    if flags.table {
        let tally = tester.table(&families)?;
        println!("table: {tally}");
        is_sound &= tally.is_sound();
    }
    if let Some(count) = flags.random {
        let tally = tester.random(&Writer::new(&families), count)?;
        println!("random: {tally}");
        is_sound &= tally.is_sound();
    }
    Ok(is_sound)
}

struct Tester<'a> {
    flags: &'a Flags,
    judge: Judge,
}

impl Tester<'_> {
    fn table(&self, families: &[Family]) -> Result<Tally> {
        let types = types::all();
        let mut rows = Vec::new();
        for operation in families.iter().flat_map(|family| &family.operations) {
            rows.extend(
                types
                    .iter()
                    .filter(|ty| (operation.takes)(ty))
                    .map(|ty| (operation, ty)),
            );
        }
        let only = &self.flags.only;
        let rows: Vec<_> = (0..)
            .zip(rows)
            .filter(|(_, (operation, ty))| {
                only.is_empty() || only.iter().any(|text| title(operation, ty).contains(text))
            })
            .step_by(self.flags.every.get())
            .collect();
        let write = |&(number, (operation, ty)): &(u64, (&Operation, &Ty))| {
            let mut draft = Draft::new(&format!("row{number}"), number);
            let first = draft.input(ty);
            let result = (operation.emit)(&mut draft, &first);
            draft.output(&result);
            draft.finish(title(operation, ty), operation.ulps)
        };
        self.run_all(&rows, write, |_, program, verdict| Ok((program, verdict)))
    }

    fn random(&self, writer: &Writer<'_>, count: u64) -> Result<Tally> {
        let seeds: Vec<_> = (self.flags.seed..).take(count as usize).collect();
        let write = |seed: &u64| {
            writer.write(
                &format!("seed{seed}"),
                format!("seed {seed}"),
                &random::plan(*seed),
            )
        };
        self.run_all(&seeds, write, |&seed, program, verdict| {
            self.shrink(writer, seed, program, verdict)
        })
    }

    /// Takes simpler plans for as long as one fails in the same way.
    fn shrink(
        &self,
        writer: &Writer<'_>,
        seed: u64,
        mut program: Program,
        mut verdict: Verdict,
    ) -> Result<(Program, Verdict)> {
        let mut plan = random::plan(seed);
        loop {
            let mut plans = random::simpler(&plan);
            let write = |(index, plan): (usize, &Vec<_>)| {
                writer.write(
                    &format!("seed{seed}_try{index}"),
                    program.title.clone(),
                    plan,
                )
            };
            let mut programs: Vec<_> = plans.iter().enumerate().map(write).collect();
            let mut verdicts = self.judge.judge(&programs)?;
            let failing = (0..plans.len())
                .filter(|&index| discriminant(&verdicts[index]) == discriminant(&verdict));
            let Some(best) = failing.min_by_key(|&index| programs[index].gpu_text.len()) else {
                return Ok((program, verdict));
            };
            plan = plans.swap_remove(best);
            program = programs.swap_remove(best);
            verdict = verdicts.swap_remove(best);
        }
    }

    fn run_all<T: Sync>(
        &self,
        items: &[T],
        write: impl Fn(&T) -> Program + Sync,
        shrink: impl Fn(&T, Program, Verdict) -> Result<(Program, Verdict)> + Sync,
    ) -> Result<Tally> {
        let tally = Mutex::new(Tally::default());
        items
            .par_chunks(KERNELS_IN_A_MODULE)
            .try_for_each(|items| {
                let programs: Vec<_> = items.iter().map(&write).collect();
                let verdicts = self.judge.judge(&programs)?;
                for ((item, program), verdict) in items.iter().zip(programs).zip(verdicts) {
                    tally.lock().expect("counting can't panic").add(&verdict);
                    if verdict.fault().is_some() {
                        let (program, verdict) = shrink(item, program, verdict)?;
                        self.keep(&program, verdict.fault().unwrap_or_default())?;
                    } else if let Verdict::NoReference(why) = verdict {
                        println!("{}: no reference: {why}", program.title);
                    }
                }
                anyhow::Ok(())
            })?;
        Ok(tally.into_inner().expect("counting can't panic"))
    }

    fn keep(&self, program: &Program, fault: &str) -> Result<()> {
        let fault = fault.replace('\n', " ");
        let file = self.flags.out.join(format!("{}.ll", program.name));
        println!("{} ({}): {fault}", program.title, file.display());
        fs::create_dir_all(&self.flags.out)?;
        let text = format!(
            "; {}: {fault}\n{}{}",
            program.title,
            device::HEADER,
            program.gpu_text
        );
        Ok(fs::write(file, text)?)
    }
}

fn title(operation: &Operation, ty: &Ty) -> String {
    format!("{} on {ty}", operation.name)
}
