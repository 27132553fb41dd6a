//! Checks a launch for races, reads of uninitialized shared memory and divergent barriers.
//!
//! Two accesses race if no synchronization orders them, whichever of them ran first here. `order` tracks
//! that, and `shadow` the accesses. Blocks run one at a time, so the findings are the same on every run.
//! `docs/simulator.md` has the rules.

mod clock;
mod divergence;
mod findings;
mod order;
mod shadow;
mod speculation;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use kpipe_ptx::Space;

use crate::Finished;
use crate::fault::{Code, Failure};
use crate::memory::lock;
use crate::observe::{
    Access, AccessKind, BlockObserver, Event, Observer, Origin, Stored, space_of,
};
use crate::registers::{LANES, first_lane, lanes};
use crate::run::{Prepared, run_grid, volume};
use divergence::Divergence;
use findings::{Findings, Step};
use order::Order;
use shadow::{IN_FLIGHT, Record, Shadow, Thread};

/// Runs a launch, and puts what is found before what stopped it.
pub fn run_checked(launch: &Prepared) -> Finished {
    let checker = Checker::new(launch);
    let mut finished = run_grid(launch, Some(&checker), Some(&checker.1));
    finished.failures.splice(..0, checker.into_faults());
    finished
}

/// With whether it has run out of memory.
struct Checker<'l>(Mutex<State<'l>>, AtomicBool);

struct State<'l> {
    launch: &'l Prepared<'l>,
    findings: Findings<'l>,
    global: Shadow,

    // Of the block that is running.
    block: u32,
    shared: Shadow,
    order: Order,
    divergence: Divergence,
    histories: Vec<History>,
}

/// What one thread has lately done.
#[derive(Clone, Default)]
struct History {
    /// The word and instruction of its latest plain load, unless a barrier has come since.
    load: Option<(u64, Origin)>,
    /// How many groups of asynchronous copies it has committed.
    groups: u64,
    /// The group and word of each copy in flight, oldest first.
    copies: Vec<(u64, u64)>,
}

impl<'l> Checker<'l> {
    pub fn new(launch: &'l Prepared<'l>) -> Self {
        let (global, shared, order, divergence, histories) = Default::default();
        let findings = Findings::new(launch);
        Self(
            Mutex::new(State {
                launch,
                findings,
                global,
                block: 0,
                shared,
                order,
                divergence,
                histories,
            }),
            AtomicBool::new(false),
        )
    }

    fn into_faults(self) -> Vec<Failure> {
        let state = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        drop(state.global);
        let mut found = state.findings.into_faults();
        if self.1.into_inner() {
            let message = format!(
                "kernel `{}`: the race checker ran out of memory",
                state.launch.request.entry
            );
            found.push(Failure {
                help: Some("check a launch that touches less memory".to_owned()),
                ..Failure::new(Code::OutOfMemory, message)
            });
        }
        found
    }
}

impl Observer for Checker<'_> {
    fn block(&self, [x, y, z]: [u32; 3]) -> Box<dyn BlockObserver + '_> {
        let state = &mut *lock(&self.0);
        let (grid, threads) = (
            state.launch.shape.grid,
            volume(state.launch.shape.block) as usize,
        );
        state.block = z
            .wrapping_mul(grid[1])
            .wrapping_add(y)
            .wrapping_mul(grid[0])
            .wrapping_add(x);
        state.shared.clear();
        state.order = Order::new(state.block, volume(grid), threads.next_multiple_of(LANES));
        state.divergence = Divergence::new(threads.next_multiple_of(LANES));
        state.histories = vec![History::default(); threads.next_multiple_of(LANES)];
        Box::new(self)
    }

    fn one_block_at_a_time(&self) -> bool {
        true
    }
}

impl BlockObserver for &Checker<'_> {
    fn event(&mut self, at: Origin, warp: usize, event: Event) {
        if !matches!(event, Event::Instruction { .. }) {
            let mut state = lock(&self.0);
            if state.global.is_exhausted {
                self.1.store(true, Relaxed);
            } else {
                state.event(at, warp, event);
            }
        }
    }
}

impl State<'_> {
    fn event(&mut self, origin: Origin, warp: usize, event: Event) {
        let block = self.block;
        let threads = |mask| lanes(mask).map(move |lane| warp * LANES + lane);
        let step = |lane| Step {
            thread: Thread {
                block,
                index: (warp * LANES + lane) as u16,
            },
            origin,
        };
        match event {
            Event::Instruction { .. } => {}
            Event::Access {
                access,
                lanes: mask,
                addresses,
                stored,
            } => {
                for lane in lanes(mask) {
                    self.access(
                        step(lane),
                        access,
                        addresses[lane],
                        stored.map(|stored| &stored[lane]),
                    );
                }
            }
            Event::WarpSync { lanes } => self.order.sync_warp(warp, lanes),
            Event::Fence {
                lanes,
                within_block,
            } => self.order.fence(warp, lanes, within_block),
            Event::Arrive {
                barrier,
                lanes,
                uniform,
            } => {
                self.order.arrive(barrier, warp, lanes);
                threads(lanes).for_each(|thread| self.histories[thread].load = None);
                let step = step(first_lane(lanes));
                if uniform && let Some(other) = self.divergence.arrive(step) {
                    self.findings.divergence(other, step, "waits at another");
                }
            }
            Event::Complete {
                barrier,
                whole_block,
            } => {
                self.order.complete(barrier, whole_block);
                if whole_block {
                    self.divergence.complete();
                }
            }
            Event::Depart { lanes, .. } => self.order.depart(warp, lanes),
            Event::Exit { lanes } => {
                self.order.exit(warp, lanes);
                threads(lanes).for_each(|thread| self.divergence.exit(thread));
            }
            Event::CommitCopies { lanes } => {
                threads(lanes).for_each(|thread| self.histories[thread].groups += 1)
            }
            Event::WaitForCopies {
                lanes: mask,
                but_groups,
            } => {
                lanes(mask).for_each(|lane| self.land_copies(step(lane).thread, but_groups));
            }
            Event::Allocate { address, bytes } => {
                (address / 4..(address + bytes).div_ceil(4))
                    .for_each(|word| self.global.forget(word));
            }
        }
    }

    fn land_copies(&mut self, thread: Thread, but_groups: u64) {
        let History { groups, copies, .. } = &mut self.histories[usize::from(thread.index)];
        let done = copies.partition_point(|(group, _)| group.saturating_add(but_groups) < *groups);
        for (_, word) in copies.drain(..done) {
            self.shared.word(word).land(thread, self.order.now);
        }
    }

    fn access(&mut self, step: Step, access: Access, address: u64, stored: Option<&Stored>) {
        let (shadow, is_shared) = match space_of(address) {
            Some(Space::Shared) => (&mut self.shared, true),
            Some(Space::Global) => (&mut self.global, false),
            _ => return,
        };
        if !address.is_multiple_of(access.bytes.into()) {
            return;
        }
        let Access {
            kind,
            strong,
            bytes,
            ..
        } = access;
        let (Step { thread, origin }, index, first) =
            (step, usize::from(step.thread.index), address / 4);

        let history = &mut self.histories[index];
        match (kind, history.load) {
            (AccessKind::Read, _) if !strong => history.load = Some((first, origin)),
            (_, Some((word, load))) if kind.is_atomic() && word == first => {
                self.findings.guesses.insert(load);
            }
            _ => {}
        }
        if kind != AccessKind::Read {
            self.divergence.store(step);
            if let Some((barrier, other)) = self.divergence.skipped_before(origin) {
                self.findings
                    .divergence(barrier, other, "goes on without it");
            }
        }
        if strong
            && kind != AccessKind::Write
            && let Some(message) = shadow.messages.get(&first)
        {
            self.order.receive(index, message);
        }

        let (shift, mut time) = (address % 4 * 8, self.order.now);
        let bits = u32::MAX >> (32 - 8 * bytes.min(4)) << shift;
        for (part, number) in (first..).take(bytes.div_ceil(4) as usize).enumerate() {
            if kind == AccessKind::AsyncCopy {
                history.copies.push((history.groups, number));
                time = IN_FLIGHT;
            }
            let value = stored.and_then(|stored| Some(stored.get(part)? << shift));
            let record = Record {
                thread,
                time,
                origin,
                kind,
                strong,
                bits,
                value,
            };
            let word = shadow.word(number);
            if is_shared
                && matches!(kind, AccessKind::Read | AccessKind::Atomic)
                && !word.was_written(bits)
            {
                self.findings.uninitialized(number, &record);
            }
            word.access(record, &self.order, |earlier| {
                self.findings.race(number, &record, earlier)
            });
        }

        // An atomic adds to what earlier writers pass on, but a store takes their place.
        if kind == AccessKind::Write && !shadow.messages.is_empty() {
            shadow.messages.remove(&first);
        }
        if strong && kind != AccessKind::Read && self.order.has_fenced(index) {
            self.order
                .send(index, shadow.messages.entry(first).or_default());
        }
    }
}
