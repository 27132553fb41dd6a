//! The call stack and local memory layout of lanes that run together.

use std::sync::atomic::AtomicU32;

use kpipe_core::arch::Limits;
use kpipe_ptx::Space;

use super::{Sharing, View, address, word_count};
use crate::program::{Function, Pc};
use crate::registers::LANES;

/// The most local memory that a GPU gives a thread.
pub const MAX_STACK_BYTES: u64 = Limits::STACK_BYTES as u64;

/// Smaller than other spaces' gap, so that the deepest stack still fits in 32-bit addresses.
const GAP: u64 = 1 << 12;
/// What a GPU's call spends on the return address, at the least.
const FRAME_OVERHEAD_WORDS: usize = 4;
/// A GPU keeps its stack pointer aligned to this.
const GPU_FRAME_UNIT: u64 = 16;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Stack<'p> {
    /// The kernel's frame comes first.
    frames: Vec<Frame>,
    locals: Vec<Local<'p>>,
    /// Words in use, for each lane.
    top: usize,
    /// At least as many bytes as a GPU spends on the same frames.
    gpu_bytes: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Frame {
    pub function: usize,
    pub called_from: Pc,
    /// Where the frame starts. A recursive call keeps the function's outer registers here.
    pub first_word: usize,
    pub recursive: bool,
    first_local: usize,
    gpu_bytes_before: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Local<'p> {
    start: u64,
    size: u64,
    first_word: usize,
    gpu_bytes_before: u64,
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

    /// Whether it outgrows what any GPU has, or its space's addresses.
    pub fn overflows(&self) -> bool {
        self.top as u64 * 4 > MAX_STACK_BYTES
            || address::space_of(self.next_address()) != Some(Space::Local)
    }

    pub fn gpu_bytes(&self) -> u64 {
        self.gpu_bytes
    }

    pub fn is_recursive(&self) -> bool {
        self.frames.iter().rev().any(|frame| frame.recursive)
    }

    /// Starts a call of function number `index`, with room for its variables.
    pub fn push_frame(&mut self, index: usize, function: &'p Function, called_from: Pc) {
        let recursive = self
            .frames
            .iter()
            .rev()
            .any(|frame| frame.function == index);
        let is_kernel = self.frames.is_empty();
        self.frames.push(Frame {
            function: index,
            called_from,
            first_word: self.top,
            recursive,
            first_local: self.locals.len(),
            gpu_bytes_before: self.gpu_bytes,
        });
        if recursive {
            self.top += 2 * function.slots.all().count();
        }
        if !is_kernel {
            self.top += FRAME_OVERHEAD_WORDS;
            // A GPU's callee saves at most every register that it uses.
            let bytes = FRAME_OVERHEAD_WORDS as u64 * 4 + function.register_bytes;
            self.gpu_bytes += bytes.next_multiple_of(GPU_FRAME_UNIT);
        }
        for variable in &function.frame {
            self.push_local(&variable.name, variable.size, variable.align);
        }
    }

    pub fn pop_frame(&mut self) -> Option<Frame> {
        let frame = self.frames.pop()?;
        self.locals.truncate(frame.first_local);
        self.top = frame.first_word;
        self.gpu_bytes = frame.gpu_bytes_before;
        Some(frame)
    }

    /// Adds a variable to the top frame, and gives its generic address.
    pub fn push_local(&mut self, name: &'p str, size: u64, align: u32) -> u64 {
        let start = self.next_address().next_multiple_of(align.into());
        let size = size.min(MAX_STACK_BYTES + 1);
        self.locals.push(Local {
            start,
            size,
            first_word: self.top,
            gpu_bytes_before: self.gpu_bytes,
            name,
        });
        self.top += word_count(start, size).max(1);
        self.gpu_bytes += size.next_multiple_of(GPU_FRAME_UNIT);
        start
    }

    pub fn next_address(&self) -> u64 {
        let last = self.locals.last();
        last.map_or(address::first_local(), |last| last.start + last.size + GAP)
    }

    /// Drops the variables from an earlier [`Self::next_address`] on, if the top frame keeps its first
    /// `declared` ones that way.
    pub fn restore(&mut self, mark: u64, declared: usize) -> bool {
        let kept = self.locals.partition_point(|local| local.start < mark);
        let valid = kept >= self.first_local(0) + declared;
        if valid && let Some(dropped) = self.locals.get(kept) {
            self.top = dropped.first_word;
            self.gpu_bytes = dropped.gpu_bytes_before;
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
