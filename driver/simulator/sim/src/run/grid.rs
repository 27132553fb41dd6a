//! Spreads a launch's blocks over host threads.
//!
//! Blocks start in order, as on a GPU. One that waits for another block steps aside, and later ones start
//! beside it, as many as a GPU would hold. A fault stops only the blocks after it, and the earliest block's
//! is reported, so the outcome doesn't depend on the host's timing.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use rayon::prelude::*;

use super::cluster::{Cluster, Progress};
use super::launch::{Prepared, volume};
use crate::Finished;
use crate::check::GridChecker;
use crate::fault::{Code, Failure};
use crate::memory::lock;
use crate::observe::Observer;

/// How long blocks go on waiting once one has faulted, which may be the one that they wait for.
const STEPS_AFTER_A_FAULT: u64 = 1 << 20;

struct Report {
    cluster: u64,
    output: Vec<u8>,
    fault: Option<Failure>,
}

/// What the host threads share. A cluster here is the blocks that run together.
struct Grid<'l> {
    launch: &'l Prepared<'l>,
    next: AtomicU64,
    /// The clusters from this one on are not wanted.
    end: AtomicU64,
    has_faulted: AtomicBool,
    is_cut_short: AtomicBool,
}

pub fn run_grid(launch: &Prepared) -> Finished {
    let _workspace = launch.request.cooperative.then(|| claim_workspace(launch));
    let grid = Grid::new(launch);
    let clusters = grid.end.load(Relaxed);
    let reports = if clusters == 1
        || launch
            .request
            .observer
            .is_some_and(Observer::one_block_at_a_time)
    {
        grid.work(1, None)
    } else {
        let workers = clusters.min(rayon::current_num_threads() as u64);
        let each = (0..workers as usize).into_par_iter().with_max_len(1);
        each.flat_map_iter(|_| grid.work(workers, None)).collect()
    };
    grid.finish(reports)
}

/// Uses one host thread, so that the findings are the same on every run.
pub fn run_checked(launch: &Prepared) -> Finished {
    let _workspace = launch.request.cooperative.then(|| claim_workspace(launch));
    let (grid, checker) = (Grid::new(launch), GridChecker::new(launch));
    let reports = grid.work(1, Some(&checker));
    let mut finished = grid.finish(reports);
    finished.failures.splice(..0, checker.finish());
    finished
}

/// Resets the grid's barrier, which a launch that faulted may have left half way.
fn claim_workspace<'l>(launch: &'l Prepared) -> impl Sized + 'l {
    let claim = lock(&launch.globals.cooperative_launch);
    if let Some(view) = launch
        .program
        .grid_workspace
        .and_then(|address| launch.globals.nearest(address))
    {
        view.store(0, 0, 0u64);
    }
    claim
}

impl<'l> Grid<'l> {
    fn new(launch: &'l Prepared<'l>) -> Self {
        Self {
            launch,
            next: AtomicU64::new(0),
            end: AtomicU64::new(volume(launch.shape.grid) / launch.together),
            has_faulted: AtomicBool::new(false),
            is_cut_short: AtomicBool::new(false),
        }
    }

    fn is_abandoned(&self, cluster: u64, checker: Option<&GridChecker>) -> bool {
        if cluster >= self.end.load(Relaxed) {
            return true;
        }
        let is_cancelled = self
            .launch
            .request
            .cancel
            .is_some_and(|cancel| cancel.load(Relaxed));
        if is_cancelled {
            self.is_cut_short.store(true, Relaxed);
        }
        is_cancelled || checker.is_some_and(GridChecker::is_out_of_memory)
    }

    /// One of `workers` host threads runs clusters until none is left.
    fn work(&self, workers: u64, checker: Option<&GridChecker<'l>>) -> Vec<Report> {
        let launch = self.launch;
        let room = match launch.request.observer {
            Some(observer) if observer.one_block_at_a_time() => 1,
            _ => launch.resident_blocks().div_ceil(launch.together) as usize,
        };
        let mut resident: VecDeque<Cluster> = VecDeque::new();
        let mut spare = None;
        let mut reports = Vec::new();
        let mut wants_another = true;
        // What all these clusters have spent on waiting since any gave another a reason to go on.
        let mut fruitless_steps = 0;
        loop {
            if resident.is_empty() || (wants_another && resident.len() < room) {
                let index = self.next.fetch_add(1, Relaxed);
                if !self.is_abandoned(index, checker) {
                    let mut cluster = spare
                        .take()
                        .unwrap_or_else(|| Cluster::new(launch, checker));
                    cluster.start(index);
                    resident.push_front(cluster);
                }
            }
            let Some(mut cluster) = resident.pop_front() else {
                return reports;
            };
            let index = cluster.index;
            let progress = cluster.run(|| self.is_abandoned(index, checker));
            wants_another = matches!(progress, Ok(Progress::Waiting { .. }));
            if let Ok(Progress::Waiting {
                steps,
                has_signalled,
            }) = progress
            {
                fruitless_steps = if has_signalled {
                    0
                } else {
                    fruitless_steps + steps
                };
                let waits_in_vain =
                    fruitless_steps > STEPS_AFTER_A_FAULT && self.has_faulted.load(Relaxed);
                if !waits_in_vain {
                    // Where all wait for ever, the first reaches its step limit without the others doing so too.
                    if fruitless_steps > launch.request.step_limit
                        && resident.iter().all(|other| other.index > index)
                    {
                        resident.push_front(cluster);
                        wants_another = false;
                    } else {
                        resident.push_back(cluster);
                    }
                    if workers > 1 {
                        std::thread::yield_now();
                    }
                    continue;
                }
            }
            let fault = progress.err();
            if fault.is_some() {
                self.end.fetch_min(index, Relaxed);
            }
            if fault
                .as_ref()
                .is_some_and(|fault| fault.code != Code::StepLimit)
            {
                self.has_faulted.store(true, Relaxed);
            }
            if !wants_another {
                fruitless_steps = 0;
            }
            let output = cluster.end();
            if fault.is_some() || !output.is_empty() {
                reports.push(Report {
                    cluster: index,
                    output,
                    fault,
                });
            }
            spare = Some(cluster);
        }
    }

    fn finish(&self, mut reports: Vec<Report>) -> Finished {
        reports.sort_by_key(|report| report.cluster);
        // A block that ran out of steps may only have been waiting for a lock that a faulted block held.
        let faults = reports
            .iter()
            .filter_map(|report| Some((report.cluster, report.fault.as_ref()?)));
        let cause = faults.min_by_key(|(cluster, fault)| (fault.code == Code::StepLimit, *cluster));
        let last = cause.map_or(u64::MAX, |(cluster, _)| cluster);
        let printed = reports.iter().take_while(|report| report.cluster <= last);
        let output: Vec<u8> = printed.flat_map(|report| &report.output).copied().collect();
        let cancelled = self.is_cut_short.load(Relaxed).then(|| {
            Failure::new(
                Code::Cancelled,
                format!("kernel `{}` was cancelled", self.launch.request.entry),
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
}
