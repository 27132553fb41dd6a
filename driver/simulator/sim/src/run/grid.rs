//! Spreads a launch's blocks over host threads.
//!
//! Blocks start in order, as on a GPU, so one may wait for an earlier one. A fault stops only the blocks
//! after it, and the earliest block's is reported, so the outcome doesn't depend on the host's timing.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::block::Block;
use super::launch::{Launch, volume};
use crate::Outcome;
use crate::fault::{Fault, code};
use crate::observe::Observer;

struct Report {
    block: u64,
    output: Vec<u8>,
    fault: Option<Fault>,
}

pub fn run_grid(launch: &Launch, step_limit: u64, observer: Option<&dyn Observer>) -> Outcome {
    let blocks = volume(launch.shape.grid);
    let (next, end) = (AtomicU64::new(0), AtomicU64::new(blocks));
    let work = |_| {
        let (mut block, mut reports) = (Block::new(launch), Vec::new());
        loop {
            let index = next.fetch_add(1, Relaxed);
            let abandoned = || index >= end.load(Relaxed);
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
    let threads = if observer.is_some_and(Observer::one_block_at_a_time) {
        1
    } else {
        rayon::current_num_threads()
    };
    let workers = blocks.min(threads as u64) as usize;
    let mut reports: Vec<Report> = (0..workers)
        .into_par_iter()
        .with_max_len(1)
        .flat_map_iter(work)
        .collect();
    reports.sort_by_key(|report| report.block);

    // A block that ran out of steps may only have been waiting for a lock that a faulted block held.
    let faults = reports
        .iter()
        .filter_map(|report| Some((report.block, report.fault.as_ref()?)));
    let cause = faults.min_by_key(|(block, fault)| (fault.code == code::STEP_LIMIT, *block));
    let last_block = cause.map_or(blocks, |(block, _)| block);
    let printed = reports
        .iter()
        .take_while(|report| report.block <= last_block);
    let output: Vec<u8> = printed.flat_map(|report| &report.output).copied().collect();
    Outcome {
        stdout: String::from_utf8_lossy(&output).into_owned(),
        faults: cause.map(|(_, fault)| fault.clone()).into_iter().collect(),
    }
}
