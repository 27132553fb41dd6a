//! Runs one block: its warps take turns, and meet at barriers.

use std::rc::Rc;
use std::sync::atomic::AtomicU32;

use super::context::Journal;
use super::launch::{Prepared, coordinates, volume};
use super::sync::{Arrival, BARRIERS};
use super::warp::Warp;
use crate::fault::{Code, Failure, Trap};
use crate::memory::Stack;
use crate::observe::{Event, Observer};
use crate::registers::LANES;

/// Made once for each host thread, and reused from block to block.
pub struct Block<'l> {
    launch: &'l Prepared<'l>,
    index: u64,
    warps: Vec<Warp<'l>>,
    /// How many warps have not exited.
    running: usize,
    shared: Vec<AtomicU32>,
    first_stack: Rc<Stack<'l>>,
    /// For each barrier that is under way, the sum of the arrivals so far.
    barriers: [Option<Arrival>; BARRIERS],
    journal: Journal<'l>,
}

impl<'l> Block<'l> {
    pub fn new(launch: &'l Prepared<'l>) -> Self {
        let warps = (volume(launch.shape.block) as usize).div_ceil(LANES);
        Self {
            launch,
            index: 0,
            warps: (0..warps).map(|index| Warp::new(launch, index)).collect(),
            running: 0,
            shared: launch.shared.new_storage(),
            first_stack: Rc::new(launch.stack.clone()),
            barriers: [None; BARRIERS],
            journal: Journal::default(),
        }
    }

    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.journal.output)
    }

    /// Runs block number `index` to its end, or until it is `abandoned`.
    pub fn run(
        &mut self,
        index: u64,
        step_limit: u64,
        observer: Option<&'l dyn Observer>,
        abandoned: impl Fn() -> bool,
    ) -> Result<(), Failure> {
        self.index = index;
        let place = coordinates(index, self.launch.shape.grid);
        self.journal = Journal {
            observer: observer.map(|observer| observer.block(place)),
            ..Journal::default()
        };
        self.shared.fill_with(AtomicU32::default);
        self.barriers = [None; BARRIERS];
        self.running = self.warps.len();
        for warp in &mut self.warps {
            warp.start(place, Rc::clone(&self.first_stack));
        }
        while self.running > 0 && !abandoned() {
            let steps_before = self.journal.steps;
            for warp in 0..self.warps.len() {
                self.take_turn(warp, step_limit)
                    .map_err(|trap| self.fault(warp, *trap))?;
            }
            if self.journal.steps == steps_before {
                return Err(self.deadlock());
            }
        }
        self.journal.observer = None;
        Ok(())
    }

    fn take_turn(&mut self, index: usize, step_limit: u64) -> Result<(), Box<Trap>> {
        let warp = &mut self.warps[index];
        if !warp.paths.wake() {
            return Ok(());
        }
        if self.journal.steps >= step_limit {
            let message = format!("still running after the block's limit of {step_limit} steps");
            let trap = Trap::new(Code::StepLimit, warp.point_at_next(), message);
            return Err(trap.help("if the kernel does end, raise the limit with `--step-limit`"));
        }
        warp.take_turn(&self.shared, &mut self.journal, step_limit)?;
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
        Ok(())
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
    fn deadlock(&mut self) -> Failure {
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
        let message = format!(
            "a barrier can't complete: {}",
            progress.collect::<Vec<_>>().join(", and ")
        );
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
