//! Runs the blocks of a cluster together, on one host thread. Blocks that can't reach each other run alone.

use std::sync::atomic::AtomicU32;

use super::block::{Block, Round};
use super::launch::{Prepared, volume};
use crate::check::{ClusterChecker, GridChecker};
use crate::fault::{Code, Failure};

/// How many rounds its warps may only spin on memory before a cluster first steps aside. Until then they
/// may be waiting for each other.
const PATIENCE: u32 = 32;
/// How many turns may end in spinning before it steps aside even so. A loop that waits may have a barrier in it.
const MAX_SPINS: u64 = 1 << 12;
/// How many rounds its warps may only wait for mbarriers that nobody touches.
const MBARRIER_PATIENCE: u32 = 20_000;

pub enum Progress {
    Ended,
    /// It waits for some other block. It may have written what another waits for.
    Waiting {
        steps: u64,
        has_signalled: bool,
    },
}

/// Of its blocks' journals.
#[derive(Default)]
struct Totals {
    steps: u64,
    signals: u64,
    spins: u64,
}

/// Reused from one cluster of the grid to the next.
pub struct Cluster<'l> {
    launch: &'l Prepared<'l>,
    pub index: u64,
    blocks: Vec<Block<'l>>,
    shared: Vec<AtomicU32>,
    checker: Option<ClusterChecker<'l>>,
    spinning_rounds: u32,
}

impl<'l> Cluster<'l> {
    pub fn new(launch: &'l Prepared<'l>, checker: Option<&GridChecker<'l>>) -> Self {
        Self {
            launch,
            index: 0,
            blocks: (0..launch.together)
                .map(|rank| Block::new(launch, rank))
                .collect(),
            shared: launch.new_shared_storage(),
            checker: checker.map(GridChecker::cluster),
            spinning_rounds: 0,
        }
    }

    pub fn start(&mut self, index: u64) {
        self.index = index;
        self.spinning_rounds = 0;
        self.shared.fill_with(AtomicU32::default);
        if let Some(checker) = &self.checker {
            checker.start(index);
        }
        for (rank, block) in (0..).zip(&mut self.blocks) {
            let checker = self.checker.as_ref().map(|checker| checker.block(rank));
            block.start(self.launch.block_number(index, rank), checker);
        }
    }

    /// Gives what its blocks printed.
    pub fn end(&mut self) -> Vec<u8> {
        if let Some(checker) = &self.checker {
            checker.end();
        }
        self.blocks.iter_mut().flat_map(Block::end).collect()
    }

    fn totals(&self) -> Totals {
        let mut totals = Totals::default();
        for Block { journal, .. } in &self.blocks {
            totals.steps += journal.steps;
            totals.signals += journal.signals;
            totals.spins += journal.spins;
        }
        totals
    }

    pub fn run(&mut self, abandoned: impl Fn() -> bool) -> Result<Progress, Failure> {
        let first = self.totals();
        let (mut signals, mut silent_rounds) = (first.signals, 0);
        while self.blocks.iter().any(Block::is_running) && !abandoned() {
            let round = self.take_turns().map_err(|failure| self.explain(failure))?;
            let now = self.totals();
            self.spinning_rounds = if round == Round::Spun {
                self.spinning_rounds.saturating_add(1)
            } else {
                0
            };
            let is_silent = round == Round::WaitedForMbarriers && now.signals == signals;
            silent_rounds = if is_silent { silent_rounds + 1 } else { 0 };
            signals = now.signals;
            if round == Round::Stuck || silent_rounds == MBARRIER_PATIENCE {
                // A block at the cluster's barrier only waits for the others.
                let late = self.blocks.iter().position(|block| !block.has_arrived());
                return Err(self.blocks[late.unwrap_or(0)].deadlock());
            }
            if self.spinning_rounds > PATIENCE || now.spins - first.spins > MAX_SPINS {
                return Ok(Progress::Waiting {
                    steps: now.steps - first.steps,
                    has_signalled: now.signals != first.signals,
                });
            }
        }
        Ok(Progress::Ended)
    }

    fn take_turns(&mut self) -> Result<Round, Failure> {
        let mut round = Round::Stuck;
        for block in &mut self.blocks {
            round = round.max(block.take_turns(&self.shared)?);
        }
        Ok(if self.complete_barrier() {
            Round::Worked
        } else {
            round
        })
    }

    /// Threads that have exited count as arrived.
    fn complete_barrier(&mut self) -> bool {
        let is_complete = self.blocks.iter().any(Block::has_arrived_in_part)
            && self.blocks.iter().all(Block::has_arrived);
        if is_complete {
            if let Some(checker) = &self.checker {
                checker.complete_barrier();
            }
            self.blocks
                .iter_mut()
                .for_each(Block::leave_cluster_barrier);
        }
        is_complete
    }

    fn explain(&self, mut failure: Failure) -> Failure {
        let room = self.launch.resident_blocks();
        if failure.code == Code::StepLimit
            && self.spinning_rounds > 0
            && volume(self.launch.shape.grid) > room
        {
            failure.help = Some(format!(
                "it may be waiting for a block that can't start: a GPU holds at most {room} of these at once"
            ));
        }
        failure
    }
}
