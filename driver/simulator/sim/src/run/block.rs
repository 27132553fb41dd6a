//! Runs one block: its warps take turns, and meet at barriers.

use std::rc::Rc;
use std::sync::atomic::AtomicU32;

use super::context::Journal;
use super::launch::{Prepared, coordinates, volume};
use super::paths::{State, Watched};
use super::sync::{Arrival, BARRIERS};
use super::warp::{WARPGROUP, Warp};
use crate::check::Checker;
use crate::fault::{Code, Failure, Trap};
use crate::memory::Stack;
use crate::observe::Event;
use crate::registers::LANES;

/// The most that any warp did when each had had a turn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Round {
    Stuck,
    WaitedForMbarriers,
    /// Read memory that it waits for another thread to write.
    Spun,
    Worked,
}

/// Reused from block to block.
pub struct Block<'l> {
    launch: &'l Prepared<'l>,
    index: u64,
    warps: Vec<Warp<'l>>,
    /// How many warps have not exited.
    running: usize,
    first_stack: Rc<Stack<'l>>,
    /// For each barrier that is under way, the sum of the arrivals so far.
    barriers: [Option<Arrival>; BARRIERS],
    pub journal: Journal<'l>,
}

impl<'l> Block<'l> {
    /// `rank` is its place among the blocks that run together.
    pub fn new(launch: &'l Prepared<'l>, rank: u64) -> Self {
        let warps = (volume(launch.shape.block) as usize).div_ceil(LANES);
        Self {
            launch,
            index: 0,
            warps: (0..warps)
                .map(|index| Warp::new(launch, rank, index))
                .collect(),
            running: 0,
            first_stack: Rc::new(launch.stack.clone()),
            barriers: [None; BARRIERS],
            journal: Journal::default(),
        }
    }

    /// Becomes block number `index` of the grid.
    pub fn start(&mut self, index: u64, checker: Option<Box<Checker<'l>>>) {
        self.index = index;
        let place = coordinates(index, self.launch.shape.grid);
        let observer = self
            .launch
            .request
            .observer
            .map(|observer| observer.block(place));
        self.journal = Journal {
            is_watched: observer.is_some() || checker.is_some(),
            observer,
            checker,
            ..Journal::default()
        };
        self.barriers = [None; BARRIERS];
        self.running = self.warps.len();
        for warp in &mut self.warps {
            warp.start(place, Rc::clone(&self.first_stack));
        }
    }

    /// Gives what it printed.
    pub fn end(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.journal).output
    }

    pub fn is_running(&self) -> bool {
        self.running > 0
    }

    /// Gives each warp that can go on a turn.
    pub fn take_turns(&mut self, shared: &[AtomicU32]) -> Result<Round, Failure> {
        let mut round = Round::Stuck;
        for index in 0..self.warps.len() {
            if !self.warps[index].paths.wake() {
                continue;
            }
            if self.journal.steps >= self.launch.request.step_limit {
                return Err(self.out_of_steps(index));
            }
            self.take_turn(index, shared)
                .map_err(|trap| self.fault(index, *trap))?;
            let warp = &mut self.warps[index];
            let watched = match warp.paths.are_all_waiting_and_some_yielded() {
                true => std::mem::take(&mut warp.polls.watched),
                false => Watched::default(),
            };
            self.journal.spins += u64::from(watched.memory);
            round = round.max(match watched {
                Watched { memory: true, .. } => Round::Spun,
                // A loop that reads the clock may be about to give up waiting.
                Watched {
                    mbarrier: true,
                    clock: false,
                    ..
                } => Round::WaitedForMbarriers,
                _ => Round::Worked,
            });
        }
        Ok(round)
    }

    fn take_turn(&mut self, index: usize, shared: &[AtomicU32]) -> Result<(), Box<Trap>> {
        let warp = &mut self.warps[index];
        warp.take_turn(shared, &mut self.journal)?;
        if warp.live == 0 {
            self.running -= 1;
            (0..BARRIERS).for_each(|barrier| self.release_if_complete(barrier, index));
        } else if let Some(arrival) = warp.arrive(&mut self.journal)? {
            let sum = &mut self.barriers[arrival.barrier];
            *sum = Some(match sum {
                Some(earlier) => earlier.join(arrival, warp.live)?,
                None => arrival,
            });
            self.release_if_complete(arrival.barrier, index);
        }
        self.release_warpgroup(index);
        Ok(())
    }

    fn release_warpgroup(&mut self, member: usize) {
        let first = member / WARPGROUP * WARPGROUP;
        let end = self.warps.len().min(first + WARPGROUP);
        let group = &mut self.warps[first..end];
        let is_there = |warp: &Warp| {
            warp.paths
                .iter()
                .all(|path| path.state == State::AtWarpgroup)
        };
        if group.iter().all(is_there) {
            for warp in group {
                warp.paths.release(State::AtWarpgroup, |_| {});
            }
        }
    }

    /// At the cluster's barrier.
    pub fn has_arrived(&self) -> bool {
        self.warps
            .iter()
            .all(|warp| warp.live & !warp.in_cluster_barrier == 0)
    }

    pub fn has_arrived_in_part(&self) -> bool {
        self.launch.program.spans_clusters
            && self.warps.iter().any(|warp| warp.in_cluster_barrier != 0)
    }

    pub fn leave_cluster_barrier(&mut self) {
        for warp in &mut self.warps {
            warp.in_cluster_barrier = 0;
            warp.paths.release(State::AtCluster, |lanes| {
                self.journal
                    .check(|checker| checker.leave_cluster_barrier(warp.index, lanes));
            });
        }
    }

    fn out_of_steps(&mut self, warp: usize) -> Failure {
        let limit = self.launch.request.step_limit;
        let message = format!("still running after the block's limit of {limit} steps");
        let trap = Trap::new(Code::StepLimit, self.warps[warp].point_at_next(), message);
        self.fault(
            warp,
            *trap.help("if the kernel does end, raise the limit with `--step-limit`"),
        )
    }

    fn spinning_warp(&self) -> Option<usize> {
        self.warps
            .iter()
            .position(|warp| warp.paths.iter().any(|path| path.state == State::Yielded))
    }

    /// Warps that have exited no longer count toward a barrier of the whole block.
    fn expected_warps(&self, sum: &Arrival) -> usize {
        sum.threads
            .map_or(self.running, |threads| threads as usize / LANES)
    }

    fn release_if_complete(&mut self, barrier: usize, last_warp: usize) {
        if let Some(sum) = self.barriers[barrier]
            && sum.warps >= self.expected_warps(&sum)
        {
            self.barriers[barrier] = None;
            let event = Event::Complete {
                barrier,
                whole_block: sum.threads.is_none(),
            };
            self.journal.observe(
                self.launch.program,
                self.warps[last_warp].pc,
                last_warp,
                event,
            );
            for warp in &mut self.warps {
                warp.depart(&sum, &mut self.journal);
            }
        }
    }

    /// Blames a warp that is stuck within itself, if there is one: the others only wait for it.
    pub fn deadlock(&mut self) -> Failure {
        if let Some(warp) = self.spinning_warp()
            && let Some(wait) = self.warps[warp].polls.last_wait
        {
            self.warps[warp].pc = wait.pc;
            return self.fault(warp, *wait.mbarrier.never_completes(wait.lane));
        }
        if let Some((warp, trap)) = self
            .warps
            .iter_mut()
            .find_map(|warp| Some((warp.index, warp.stuck()?)))
        {
            return self.fault(warp, *trap);
        }
        let warp = self
            .warps
            .iter()
            .position(|warp| warp.live != 0)
            .unwrap_or(0);
        let lane = self.warps[warp].point_at_next();
        let progress = self.barriers.iter().flatten().map(|sum| {
            let (arrived, expected) = (sum.warps * LANES, self.expected_warps(sum) * LANES);
            format!(
                "barrier {} has {arrived} of its {expected} threads",
                sum.barrier
            )
        });
        let mut progress: Vec<_> = progress.collect();
        for (state, whose) in [
            (State::AtCluster, "cluster"),
            (State::AtWarpgroup, "warpgroup"),
        ] {
            if self
                .warps
                .iter()
                .any(|warp| warp.paths.iter().any(|path| path.state == state))
            {
                progress.push(format!("some threads wait for the rest of their {whose}"));
            }
        }
        let message = format!("a barrier can't complete: {}", progress.join(", and "));
        let trap = Trap::new(Code::Barrier, lane, message);
        self.fault(
            warp,
            *trap.help("every thread that a barrier counts must reach that barrier"),
        )
    }

    fn fault(&self, warp: usize, trap: Trap) -> Failure {
        let (thread, at) = (
            (warp * LANES + trap.lane) as u64,
            self.launch.program.origins[self.warps[warp].pc],
        );
        Failure {
            help: trap.help,
            ..self
                .launch
                .fault(trap.code, self.index, thread, at, &trap.message)
        }
    }
}
