//! Which accesses come before which: what barriers, warp syncs, fences and flags tell each thread.

use std::mem::take;

use super::clock::{Clock, Place, Time};
use super::shadow::Thread;
use crate::registers::{LANES, lanes};
use crate::run::BARRIERS;

#[derive(Clone, Default)]
struct Knowledge {
    /// What comes before the thread's next access.
    seen: Clock,
    /// What a fence has covered, so that a flag can pass it on.
    fenced: Fenced,
}

#[derive(Clone, Default)]
struct Fenced {
    for_block: Clock,
    for_grid: Clock,
}

impl Fenced {
    fn join(&mut self, other: &Self) {
        self.for_block.join(&other.for_block);
        self.for_grid.join(&other.for_grid);
    }
}

impl Knowledge {
    fn join(&mut self, other: &Self) {
        self.seen.join(&other.seen);
        self.fenced.join(&other.fenced);
    }

    fn is(&self, other: &Self) -> bool {
        self.seen.is(&other.seen)
            && self.fenced.for_block.is(&other.fenced.for_block)
            && self.fenced.for_grid.is(&other.fenced.for_grid)
    }
}

/// What the strong writes to one word pass on to whoever reads it.
#[derive(Default)]
pub struct Message {
    block: u32,
    fenced: Fenced,
}

/// The order among one block's threads, and what they know of earlier blocks.
#[derive(Default)]
pub struct Order {
    block: u32,
    digits: u32,
    pub now: Time,
    threads: Vec<Knowledge>,
    arrived: [Knowledge; BARRIERS],
    /// Of the barrier that completed last.
    completed: Knowledge,
    /// A barrier of the whole block also waits for the threads that exit instead.
    exited: Knowledge,
}

impl Order {
    pub fn new(block: u32, blocks: u64, threads: usize) -> Self {
        let digits = 1
            + (u64::BITS - (blocks - 1).leading_zeros())
                .div_ceil(5)
                .min(7);
        Self {
            block,
            digits,
            now: 1,
            threads: vec![Knowledge::default(); threads],
            ..Self::default()
        }
    }

    fn place(&self, block: u32, warp: usize) -> Place {
        Place {
            warp: u64::from(block) * 32 + warp as u64,
            digits: self.digits,
        }
    }

    /// Whether what `other` did at `time` comes before what `thread` of this block does now.
    pub fn follows(&self, thread: usize, other: Thread, time: Time) -> bool {
        let index = usize::from(other.index);
        let known = || {
            self.threads[thread]
                .seen
                .time(self.place(other.block, index / LANES), index % LANES)
        };
        time <= if (other.block, index) == (self.block, thread) {
            self.now
        } else {
            known()
        }
    }

    /// All that these lanes know and have done.
    fn gather(&mut self, warp: usize, mask: u32) -> Knowledge {
        let (mut all, mut previous) = (Knowledge::default(), None);
        for own in lanes(mask).map(|lane| &self.threads[warp * LANES + lane]) {
            if !previous
                .replace(own)
                .is_some_and(|previous| own.is(previous))
            {
                all.join(own);
            }
        }
        all.seen
            .join(&Clock::of(self.place(self.block, warp), mask, self.now));
        self.now = self.now.saturating_add(1);
        all
    }

    pub fn sync_warp(&mut self, warp: usize, mask: u32) {
        let all = self.gather(warp, mask);
        lanes(mask).for_each(|lane| self.threads[warp * LANES + lane].clone_from(&all));
    }

    pub fn arrive(&mut self, barrier: usize, warp: usize, mask: u32) {
        let all = self.gather(warp, mask);
        self.arrived[barrier].join(&all);
    }

    pub fn exit(&mut self, warp: usize, mask: u32) {
        let all = self.gather(warp, mask);
        self.exited.join(&all);
    }

    pub fn complete(&mut self, barrier: usize, whole_block: bool) {
        self.completed = take(&mut self.arrived[barrier]);
        if whole_block {
            self.completed.join(&self.exited);
        }
    }

    pub fn depart(&mut self, warp: usize, mask: u32) {
        lanes(mask).for_each(|lane| self.threads[warp * LANES + lane].clone_from(&self.completed));
    }

    pub fn fence(&mut self, warp: usize, mask: u32, within_block: bool) {
        for lane in lanes(mask) {
            let mut done = Clock::of(self.place(self.block, warp), 1 << lane, self.now);
            let Knowledge { seen, fenced } = &mut self.threads[warp * LANES + lane];
            done.join(seen);
            if !within_block {
                fenced.for_grid.clone_from(&done);
            }
            fenced.for_block = done;
        }
        self.now = self.now.saturating_add(1);
    }

    pub fn has_fenced(&self, thread: usize) -> bool {
        !self.threads[thread].fenced.for_block.is_empty()
    }

    pub fn send(&self, thread: usize, message: &mut Message) {
        if message.block != self.block {
            (message.block, message.fenced.for_block) = (self.block, Clock::default());
        }
        message.fenced.join(&self.threads[thread].fenced);
    }

    /// Needs no fence on the reader's side, as little CUDA code has one there.
    pub fn receive(&mut self, thread: usize, message: &Message) {
        let seen = &mut self.threads[thread].seen;
        seen.join(&message.fenced.for_grid);
        if message.block == self.block {
            seen.join(&message.fenced.for_block);
        }
    }
}
