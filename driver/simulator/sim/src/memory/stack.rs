//! The call stack and local memory layout of lanes that run together.

use std::sync::atomic::AtomicU32;

use kpipe_ptx::Space;

use super::{Sharing, View, address};
use crate::program::Pc;
use crate::registers::LANES;

/// The most local memory that a GPU gives a thread.
pub const MAX_STACK_BYTES: u64 = 512 << 10;

/// Smaller than other spaces' gap, so that the deepest stack still fits in 32-bit addresses.
const GAP: u64 = 1 << 12;
/// What a GPU's call spends on the return address, at the least.
const FRAME_OVERHEAD_WORDS: usize = 4;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Stack<'p> {
    /// The kernel's frame comes first.
    frames: Vec<Frame>,
    locals: Vec<Local<'p>>,
    /// Words in use, for each lane.
    top: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Frame {
    pub function: usize,
    pub called_from: Pc,
    /// Where the frame starts. A recursive call keeps the function's outer registers here.
    pub first_word: usize,
    pub saves_registers: bool,
    first_local: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Local<'p> {
    start: u64,
    size: u64,
    first_word: usize,
    name: &'p str,
}

impl<'p> Stack<'p> {
    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// How much storage a warp needs for this stack.
    pub fn warp_words(&self) -> usize {
        self.top * LANES
    }

    pub fn overflows(&self) -> bool {
        self.top as u64 * 4 > MAX_STACK_BYTES
    }

    pub fn push_frame(&mut self, function: usize, called_from: Pc, saved_words: usize) {
        let (first_word, first_local) = (self.top, self.locals.len());
        let overhead = if self.frames.is_empty() {
            0
        } else {
            FRAME_OVERHEAD_WORDS
        };
        self.frames.push(Frame {
            function,
            called_from,
            first_word,
            saves_registers: saved_words > 0,
            first_local,
        });
        self.top += saved_words + overhead;
    }

    pub fn pop_frame(&mut self) -> Option<Frame> {
        let frame = self.frames.pop()?;
        self.locals.truncate(frame.first_local);
        self.top = frame.first_word;
        Some(frame)
    }

    /// Adds a variable to the top frame, and gives its generic address.
    pub fn push_local(&mut self, name: &'p str, size: u64) -> u64 {
        let start = self.next_address();
        let size = size.min(MAX_STACK_BYTES + 1);
        self.locals.push(Local {
            start,
            size,
            first_word: self.top,
            name,
        });
        self.top += size.div_ceil(4).max(1) as usize;
        start
    }

    pub fn next_address(&self) -> u64 {
        let after = |last: &Local| (last.start + last.size).next_multiple_of(GAP) + GAP;
        self.locals
            .last()
            .map_or(address::first(Space::Local, 0), after)
    }

    /// Drops the variables from an earlier [`Self::next_address`] on, if the top frame keeps its first
    /// `declared` ones that way.
    pub fn restore(&mut self, mark: u64, declared: usize) -> bool {
        let kept = self.locals.partition_point(|local| local.start < mark);
        let valid = kept >= self.first_local(0) + declared;
        if valid && let Some(dropped) = self.locals.get(kept) {
            self.top = dropped.first_word;
            self.locals.truncate(kept);
        }
        valid
    }

    fn first_local(&self, frames_down: usize) -> usize {
        self.frames[self.frames.len() - 1 - frames_down].first_local
    }

    /// The generic address of the top frame's variable number `index`.
    pub fn variable(&self, index: usize) -> u64 {
        self.locals[self.first_local(0) + index].start
    }

    /// The `.param` variables of the top frame, or of one further down.
    pub fn parameter_area<'a>(&'a self, frames_down: usize, storage: &'a [AtomicU32]) -> View<'a> {
        self.locals[self.first_local(frames_down)].view(storage)
    }

    /// The variable that `address` is in or near.
    #[inline]
    pub fn nearest<'a>(&'a self, address: u64, storage: &'a [AtomicU32]) -> Option<View<'a>> {
        let before = self
            .locals
            .partition_point(|local| local.start - GAP / 2 <= address);
        Some(self.locals.get(before.saturating_sub(1))?.view(storage))
    }
}

impl<'p> Local<'p> {
    #[inline]
    fn view(&self, storage: &'p [AtomicU32]) -> View<'p> {
        let words = &storage[self.first_word * LANES..];
        View {
            name: self.name,
            start: self.start,
            size: self.size,
            words,
            sharing: Sharing::Thread,
        }
    }
}
