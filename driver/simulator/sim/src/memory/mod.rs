//! Storage for every state space.
//!
//! All of it is 32-bit atomic words. Blocks on different host threads can then share global memory
//! with no `unsafe`, and a relaxed load or store costs what a plain one does.

pub mod address;
mod globals;
mod heap;
mod host;
mod stack;
mod view;

use std::sync::atomic::AtomicU32;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use globals::Globals;
pub use heap::Heap;
pub use stack::{Frame, MAX_STACK_BYTES, Stack};
pub use view::View;

/// How many words `size` bytes from the address `start` touch.
fn word_count(start: u64, size: u64) -> usize {
    size.saturating_add(start % 4).div_ceil(4) as usize
}

pub fn zeroed_words(count: usize) -> impl Iterator<Item = AtomicU32> {
    (0..count).map(|_| AtomicU32::new(0))
}

/// Locks a mutex whose data no panic could leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Who can reach some storage, which decides how it is laid out and written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// Other host threads may write it meanwhile.
    Grid,
    Block,
    /// Each lane has its own copy, and the words of a warp's 32 copies are interleaved.
    Thread,
}

#[derive(Clone)]
struct Region {
    name: String,
    start: u64,
    size: u64,
    first_word: usize,
}

/// The variables of the shared, constant or parameter space: far apart in address, packed in storage.
#[derive(Clone, Default)]
pub struct Segment {
    regions: Vec<Region>,
    words: usize,
}

impl Segment {
    /// Variables are added in the order of their addresses.
    pub fn add(&mut self, name: String, start: u64, size: u64) {
        self.regions.push(Region {
            name,
            start,
            size,
            first_word: self.words,
        });
        self.words += word_count(start, size);
    }

    pub fn bytes(&self) -> u64 {
        self.regions.iter().map(|region| region.size).sum()
    }

    pub fn words(&self) -> usize {
        self.words
    }

    /// The address that a GPU's `offset` stands for, from which the gaps are missing.
    pub fn unpack(&self, offset: u64) -> u64 {
        let starts = self.regions.iter().map(|region| region.start);
        let start = starts
            .take_while(|&start| {
                start % address::GAP <= offset && start != address::reserved_shared()
            })
            .last();
        start.unwrap_or(address::shared_variable(0, 0)) / address::GAP * address::GAP + offset
    }

    pub fn new_storage(&self) -> Vec<AtomicU32> {
        zeroed_words(self.words).collect()
    }

    /// The variable that `address` is in or near.
    #[inline]
    pub fn nearest<'a>(&'a self, address: u64, storage: &'a [AtomicU32]) -> Option<View<'a>> {
        let before = self
            .regions
            .partition_point(|region| region.start - address::GAP / 2 <= address);
        let Region {
            name,
            start,
            size,
            first_word,
        } = self.regions.get(before.saturating_sub(1))?;
        Some(View {
            name,
            start: *start,
            size: *size,
            words: &storage[*first_word..],
            sharing: Sharing::Block,
        })
    }
}
