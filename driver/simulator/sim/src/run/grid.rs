//! Spreads a launch's blocks over host threads.
//!
//! Blocks start in order, as on a GPU, so one may wait for an earlier one. A fault stops only the blocks
//! after it, and the earliest block's is reported, so the outcome doesn't depend on the host's timing.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use rayon::prelude::*;

use super::block::Block;
use super::launch::{Prepared, volume};
use crate::Finished;
use crate::fault::{Code, Failure};
use crate::observe::Observer;

struct Report {
    block: u64,
    output: Vec<u8>,
    fault: Option<Failure>,
}

/// The observer may set `given_up` to end the launch.
pub fn run_grid(
    launch: &Prepared,
    observer: Option<&dyn Observer>,
    given_up: Option<&AtomicBool>,
) -> Finished {
    let step_limit = launch.request.step_limit;
    let is_set = |flag: Option<&AtomicBool>| flag.is_some_and(|flag| flag.load(Relaxed));
    let cut_short = AtomicBool::new(false);
    let blocks = volume(launch.shape.grid);
    let (next, end) = (AtomicU64::new(0), AtomicU64::new(blocks));
    let work = |_| {
        let (mut block, mut reports) = (Block::new(launch), Vec::new());
        loop {
            let index = next.fetch_add(1, Relaxed);
            let abandoned = || {
                if index >= end.load(Relaxed) {
                    return true;
                }
                let cancelled = is_set(launch.request.cancel);
                if cancelled {
                    cut_short.store(true, Relaxed);
                }
                cancelled || is_set(given_up)
            };
            if abandoned() {
                return reports;
            }
            let fault = block.run(index, step_limit, observer, abandoned).err();
            if fault.is_some() {
                end.fetch_min(index, Relaxed);
            }
            let output = block.take_output();
            if fault.is_some() || !output.is_empty() {
                reports.push(Report {
                    block: index,
                    output,
                    fault,
                });
            }
        }
    };
    let alone = blocks == 1 || observer.is_some_and(Observer::one_block_at_a_time);
    let mut reports: Vec<Report> = if alone {
        work(0)
    } else {
        let workers = blocks.min(rayon::current_num_threads() as u64) as usize;
        (0..workers)
            .into_par_iter()
            .with_max_len(1)
            .flat_map_iter(work)
            .collect()
    };
    reports.sort_by_key(|report| report.block);

    // A block that ran out of steps may only have been waiting for a lock that a faulted block held.
    let faults = reports
        .iter()
        .filter_map(|report| Some((report.block, report.fault.as_ref()?)));
    let cause = faults.min_by_key(|(block, fault)| (fault.code == Code::StepLimit, *block));
    let last_block = cause.map_or(blocks, |(block, _)| block);
    let printed = reports
        .iter()
        .take_while(|report| report.block <= last_block);
    let output: Vec<u8> = printed.flat_map(|report| &report.output).copied().collect();
    let cancelled = cut_short.into_inner().then(|| {
        Failure::new(
            Code::Cancelled,
            format!("kernel `{}` was cancelled", launch.request.entry),
        )
    });
    Finished {
        stdout: String::from_utf8_lossy(&output).into_owned(),
        failures: cause
            .map(|(_, fault)| fault.clone())
            .or(cancelled)
            .into_iter()
            .collect(),
    }
}
