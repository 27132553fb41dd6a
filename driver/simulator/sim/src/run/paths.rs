//! Divergence and reconvergence within a warp.
//!
//! Lanes at the same place form a path. The path that is furthest behind runs, and stops when it reaches
//! another, with which it merges. Code is laid out so that a join comes after everything that leads to
//! it, which makes lanes reconverge at the first chance. A path that spins on memory steps aside
//! until the others have had their turn, so that no lane starves.

use std::rc::Rc;

use super::Mbarrier;
use crate::memory::Stack;
use crate::program::Pc;
use crate::registers::{LANES, lanes};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Ready,
    /// Ready again on the warp's next turn.
    Yielded,
    /// Waits for the other lanes of its member mask.
    AtSync,
    /// Waits for the rest of its warp to reach a barrier.
    AtBarrier,
    /// Waits, with its whole warp, for this barrier to complete.
    Arrived(usize),
    /// Waits for the cluster's barrier to complete.
    AtCluster,
    /// Waits for the other warps of its warpgroup.
    AtWarpgroup,
}

#[derive(Clone)]
pub struct Path<'l> {
    pub mask: u32,
    pub pc: Pc,
    pub state: State,
    pub stack: Rc<Stack<'l>>,
}

impl Path<'_> {
    /// Where it is in each of its frames, outermost first.
    fn position(&self) -> impl Iterator<Item = Pc> {
        self.stack.frames()[1..]
            .iter()
            .map(|frame| frame.called_from)
            .chain([self.pc])
    }

    /// Some of its lanes, ready to go on from `pc`.
    pub fn fork(&self, mask: u32, pc: Pc) -> Self {
        Self {
            mask,
            pc,
            state: State::Ready,
            stack: Rc::clone(&self.stack),
        }
    }
}

/// A warp's paths, less the one that is running.
#[derive(Default)]
pub struct Paths<'l>(Vec<Path<'l>>);

impl<'l> Paths<'l> {
    pub fn iter(&self) -> impl Iterator<Item = &Path<'l>> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn insert(&mut self, path: Path<'l>) {
        let same_place = |other: &&mut Path| {
            other.pc == path.pc && other.state == path.state && other.stack == path.stack
        };
        match self.0.iter_mut().find(same_place) {
            Some(other) => other.mask |= path.mask,
            None if path.mask != 0 => self.0.push(path),
            None => {}
        }
    }

    pub fn take(&mut self, test: impl Fn(&Path) -> bool) -> Option<Path<'l>> {
        self.0
            .iter()
            .position(test)
            .map(|index| self.0.swap_remove(index))
    }

    /// Makes yielded paths ready, and says whether any path is.
    pub fn wake(&mut self) -> bool {
        while let Some(path) = self.take(|path| path.state == State::Yielded) {
            self.insert(Path {
                state: State::Ready,
                ..path
            });
        }
        self.iter().any(|path| path.state == State::Ready)
    }

    pub fn are_all_waiting_and_some_yielded(&self) -> bool {
        self.iter().any(|path| path.state == State::Yielded)
            && self.iter().all(|path| path.state != State::Ready)
    }

    /// Lets the paths that wait in `state` go on, and tells `released` of each one's lanes.
    pub fn release(&mut self, state: State, mut released: impl FnMut(u32)) {
        while let Some(path) = self.take(|path| path.state == state) {
            released(path.mask);
            self.insert(path.fork(path.mask, path.pc + 1));
        }
    }

    /// The ready path that is furthest behind, and the `Pc` at which it would catch up with another.
    pub fn take_hindmost(&mut self) -> Option<(Path<'l>, Pc)> {
        let ready = self
            .0
            .iter()
            .enumerate()
            .filter(|(_, path)| path.state == State::Ready);
        let (index, _) = ready.min_by(|(_, a), (_, b)| a.position().cmp(b.position()))?;
        let path = self.0.swap_remove(index);
        let frames = path.stack.frames();
        let same_call =
            |other: &&Path| other.state == State::Ready && other.stack.frames().starts_with(frames);
        let ahead = self
            .iter()
            .filter(same_call)
            .filter_map(|other| other.position().nth(frames.len() - 1));
        let stop = ahead.min().unwrap_or(Pc::MAX);
        Some((path, stop))
    }
}

/// Tells a loop that waits for another thread from one that works, by what its strong reads see.
#[derive(Default)]
pub struct Polls {
    /// A hash of what recent instructions last read, by their `Pc`.
    seen: [u64; 8],
    weight: u32,
    pub watched: Watched,
    pub last_wait: Option<Wait>,
}

/// What a warp has looked at since it last gave up a turn.
#[derive(Default)]
pub struct Watched {
    pub memory: bool,
    pub mbarrier: bool,
    pub clock: bool,
}

/// A wait that found its mbarrier's phase incomplete.
#[derive(Clone, Copy)]
pub struct Wait {
    pub pc: Pc,
    pub lane: usize,
    pub mbarrier: Mbarrier,
}

impl Polls {
    /// A loop is taken to spin after this many reads, even if they keep changing.
    const LIMIT: u32 = 1 << 16;
    /// What a read weighs when it sees what it saw before.
    const UNCHANGED: u32 = Self::LIMIT / 8;

    pub fn record(&mut self, pc: Pc, mask: u32, addresses: &[u64; LANES], values: &[u64; LANES]) {
        let mix = |hash: u64, lane: usize| {
            hash.rotate_left(7)
                .wrapping_add(addresses[lane] ^ values[lane].rotate_left(32))
        };
        let hash = lanes(mask).fold(pc as u64, mix);
        self.watched.memory = true;
        let slot = pc % self.seen.len();
        let unchanged = std::mem::replace(&mut self.seen[slot], hash) == hash;
        self.weight = self
            .weight
            .saturating_add(if unchanged { Self::UNCHANGED } else { 1 });
    }

    pub fn wait(&mut self, wait: Wait) {
        self.weight = Self::LIMIT;
        self.last_wait = Some(wait);
        self.watched.mbarrier = true;
    }

    pub fn sleep(&mut self) {
        self.weight = self.weight.saturating_add(Self::UNCHANGED);
    }

    pub fn spinning(&self) -> bool {
        self.weight >= Self::LIMIT
    }

    pub fn forget(&mut self) {
        self.weight = 0;
    }
}
