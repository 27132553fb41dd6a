//! Checks a launch for races, reads of uninitialized shared memory and divergent barriers.
//!
//! Two accesses race if no synchronization orders them, whichever of them ran first here. `order` tracks
//! that, `shadow` keeps the accesses, and `access` has the rules. `docs/simulator.md` words them.

mod access;
mod asynchronous;
mod clock;
mod divergence;
mod findings;
mod order;
mod record;
mod shadow;
mod speculation;
mod taint;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::Check;
use crate::fault::{Code, Failure};
use crate::observe::{Event, Origin};
use crate::program::Notes;
use crate::registers::{LANES, first_lane, lanes};
use crate::run::{Prepared, Queue, volume};
use asynchronous::{Groups, Phases};
use divergence::Divergence;
use findings::{Findings, Step};
use kpipe_ptx::typed::Opcode;
use order::{Knowledge, Order};
use record::Manners;
use shadow::Shadow;
use taint::{Suspect, Taint};

/// What the checker knows of the whole launch.
struct GridState<'l> {
    findings: Findings<'l>,
    manners: Manners,
    global: Shadow,
    /// By number, whether a block has ended without passing on a word of what it did. Nothing that comes
    /// later is then ordered after any of its accesses.
    is_sealed: Vec<bool>,
}

/// What it knows of some blocks that run together.
#[derive(Default)]
struct ClusterState {
    index: u64,
    shared: Shadow,
    /// Whether any of its threads has passed on what it knows, through global memory.
    has_spoken: bool,
    /// By their generic addresses.
    mbarriers: HashMap<u64, Phases>,
    /// At the cluster's barrier.
    arrived: Knowledge,
    completed: Knowledge,
    exited: Knowledge,
    /// A bit for each rank whose threads have all exited.
    ended_blocks: u32,
    /// What would be wrong with some values, if they were used. Each has its index here as its number.
    suspects: Vec<Suspect>,
    /// The shared words that such values were stored in.
    suspect_words: HashMap<u64, u32>,
}

pub struct GridChecker<'l> {
    launch: &'l Prepared<'l>,
    state: Rc<RefCell<GridState<'l>>>,
}

impl<'l> GridChecker<'l> {
    pub fn new(launch: &'l Prepared<'l>) -> Self {
        let state = GridState {
            findings: Findings::new(launch),
            manners: Manners::default(),
            global: Shadow::default(),
            is_sealed: Vec::new(),
        };
        Self {
            launch,
            state: Rc::new(RefCell::new(state)),
        }
    }

    pub fn cluster(&self) -> ClusterChecker<'l> {
        ClusterChecker {
            launch: self.launch,
            grid: Rc::clone(&self.state),
            state: Rc::default(),
        }
    }

    pub fn is_out_of_memory(&self) -> bool {
        self.state.borrow().global.is_exhausted
    }

    pub fn finish(self) -> Vec<Failure> {
        let mut state = self.state.borrow_mut();
        let is_out_of_memory = std::mem::take(&mut state.global).is_exhausted;
        let mut found = state.findings.take_failures();
        if is_out_of_memory {
            let message = format!(
                "kernel `{}`: the race checker ran out of memory",
                self.launch.request.entry
            );
            found.push(Failure {
                help: Some("check a launch that touches less memory".to_owned()),
                ..Failure::new(Code::OutOfMemory, message)
            });
        }
        found
    }
}

pub struct ClusterChecker<'l> {
    launch: &'l Prepared<'l>,
    grid: Rc<RefCell<GridState<'l>>>,
    state: Rc<RefCell<ClusterState>>,
}

impl<'l> ClusterChecker<'l> {
    pub fn start(&self, index: u64) {
        let mut state = self.state.borrow_mut();
        let mut shared = std::mem::take(&mut state.shared);
        shared.clear();
        *state = ClusterState {
            index,
            shared,
            ..ClusterState::default()
        };
    }

    pub fn block(&self, rank: u64) -> Box<Checker<'l>> {
        let launch = self.launch;
        let block = launch.block_number(self.state.borrow().index, rank) as u32;
        let live = volume(launch.shape.block) as usize;
        let threads = live.next_multiple_of(LANES);
        Box::new(Checker {
            launch,
            is_strict: launch.request.check == Check::Strict,
            grid: Rc::clone(&self.grid),
            cluster: Rc::clone(&self.state),
            block,
            rank,
            live,
            order: Order::new(block, volume(launch.shape.grid), threads),
            divergence: Divergence::new(threads),
            histories: vec![History::default(); threads],
            groups: Default::default(),
            at_product_fences: Default::default(),
            taints: (0..threads / LANES).map(|_| Taint::default()).collect(),
        })
    }

    pub fn complete_barrier(&self) {
        let state = &mut *self.state.borrow_mut();
        state.completed = std::mem::take(&mut state.arrived);
        state.completed.join(&state.exited);
    }

    pub fn end(&self) {
        let (state, grid) = (self.state.borrow(), &mut *self.grid.borrow_mut());
        for rank in 0..self.launch.together {
            let block = self.launch.block_number(state.index, rank) as u32 as usize;
            grid.is_sealed
                .resize(grid.is_sealed.len().max(block + 1), false);
            grid.is_sealed[block] = !state.has_spoken;
        }
        grid.compact();
    }
}

/// Follows one block.
pub struct Checker<'l> {
    launch: &'l Prepared<'l>,
    is_strict: bool,
    grid: Rc<RefCell<GridState<'l>>>,
    cluster: Rc<RefCell<ClusterState>>,
    block: u32,
    rank: u64,
    /// How many of its threads have not exited.
    live: usize,
    order: Order,
    divergence: Divergence,
    histories: Vec<History>,
    /// For each [`Queue`], and each thread.
    groups: [Vec<Groups>; 4],
    /// What each warpgroup's threads knew and had done when they came to their latest `wgmma.fence`.
    at_product_fences: std::collections::BTreeMap<usize, order::Knowledge>,
    /// For each warp.
    taints: Vec<Taint>,
}

/// What one thread has lately done.
#[derive(Clone, Default)]
struct History {
    /// The word and instruction of its latest plain load, unless a barrier has come since.
    load: Option<(u64, Origin)>,
    /// The word of its latest strong load. It has seen the strong writes to that.
    polled: Option<u64>,
    /// Whether it has written anything since its latest fence or barrier.
    has_written: bool,
}

impl<'l> Checker<'l> {
    fn step(&self, thread: usize, origin: Origin) -> Step {
        Step {
            block: self.block,
            thread,
            origin,
        }
    }

    fn notes(&self, origin: Origin) -> &'l Notes {
        static NONE: Notes = Notes::NONE;
        self.launch.program.notes(origin).unwrap_or(&NONE)
    }

    pub fn event(&mut self, origin: Origin, warp: usize, event: Event) {
        let threads = |mask| lanes(mask).map(move |lane| warp * LANES + lane);
        match event {
            Event::Instruction { .. } => {}
            Event::Access {
                access,
                lanes,
                addresses,
                stored,
            } => self.warp_access(origin, warp, access, lanes, addresses, stored),
            Event::WarpSync { lanes } => {
                use Opcode::{Elect, Match, Redux, Shfl, Vote};
                let only_exchanges = matches!(
                    self.notes(origin).opcode,
                    Some(Shfl | Vote | Match | Redux | Elect)
                );
                if !(self.is_strict && only_exchanges) {
                    self.order.sync_warp(warp, lanes);
                }
            }
            Event::Fence { lanes, .. } => {
                self.order.fence(warp, lanes, self.notes(origin).scope);
                threads(lanes).for_each(|thread| self.histories[thread].has_written = false);
            }
            Event::Arrive {
                barrier,
                lanes,
                uniform,
            } => {
                self.order.arrive(barrier, warp, lanes);
                for thread in threads(lanes) {
                    self.histories[thread].load = None;
                    self.histories[thread].has_written = false;
                }
                let step = self.step(warp * LANES + first_lane(lanes), origin);
                if uniform && let Some(other) = self.divergence.arrive(step) {
                    self.grid
                        .borrow_mut()
                        .findings
                        .different_barriers(other, step);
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
                self.live -= lanes.count_ones() as usize;
                if self.launch.program.spans_clusters {
                    let mut cluster = self.cluster.borrow_mut();
                    cluster.exited.join(&self.order.exited);
                    cluster.ended_blocks |= u32::from(self.live == 0) << self.rank;
                }
            }
            Event::CommitCopies { lanes } => self.commit(Queue::Copies, warp, lanes),
            Event::WaitForCopies { lanes, but_groups } => {
                self.wait_for_groups(Queue::Copies, warp, lanes, but_groups)
            }
            Event::Allocate { address, bytes } => {
                let global = &mut self.grid.borrow_mut().global;
                for word in address / 4..(address + bytes).div_ceil(4) {
                    global.update(word, |records, _| records.clear());
                }
            }
        }
    }

    pub fn fence_proxies(&mut self, warp: usize, lanes: u32) {
        if self.is_strict {
            self.order.fence_proxies(warp, lanes);
        }
    }

    pub fn arrive_at_cluster_barrier(&mut self, warp: usize, lanes: u32) {
        let all = self.order.gather(warp, lanes);
        self.cluster.borrow_mut().arrived.join(&all);
    }

    pub fn leave_cluster_barrier(&mut self, warp: usize, lanes: u32) {
        let cluster = self.cluster.borrow();
        self.order
            .learn(warp, lanes, |own| own.join(&cluster.completed));
    }
}
