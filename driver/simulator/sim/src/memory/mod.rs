//! Storage for every state space.
//!
//! All of it is 32-bit atomic words. Blocks on different host threads can then share global memory
//! with no `unsafe`, and a relaxed load or store costs what a plain one does.

pub mod address;
mod heap;
mod stack;
mod view;

use std::sync::atomic::AtomicU32;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use heap::Heap;
pub use stack::{Frame, MAX_STACK_BYTES, Stack};
pub use view::View;

use crate::fault::{Fault, code};

pub fn zeroed_words(count: usize) -> impl Iterator<Item = AtomicU32> {
    (0..count).map(|_| AtomicU32::new(0))
}

/// Locks a mutex whose data no panic could leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Allocation {
    name: String,
    size: u64,
    words: Vec<AtomicU32>,
}

/// Global memory: buffers, `.global` variables and the heap of `malloc`.
#[derive(Default)]
pub struct Globals {
    allocations: Vec<Allocation>,
    heap: Option<(usize, Heap)>,
    /// Held for a strong access of more than one word, which must not be seen half done.
    pub wide_access: Mutex<()>,
}

impl Globals {
    /// The address of `size` new zeroed bytes. `name` is a phrase such as "buffer `x`".
    pub fn allocate(&mut self, name: String, size: u64) -> Result<u64, Fault> {
        let (mut words, count) = (Vec::new(), size.div_ceil(4) as usize);
        if size > address::GLOBAL_STRIDE / 2 || words.try_reserve_exact(count).is_err() {
            return Err(Fault::new(
                code::OUT_OF_MEMORY,
                format!("no memory for the {size} bytes of {name}"),
            ));
        }
        words.extend(zeroed_words(count));
        self.allocations.push(Allocation { name, size, words });
        Ok(Self::start(self.allocations.len() - 1))
    }

    fn start(index: usize) -> u64 {
        address::GLOBAL_START + index as u64 * address::GLOBAL_STRIDE
    }

    pub fn create_heap(&mut self) -> Result<(), Fault> {
        if self.heap.is_none() {
            let start = self.allocate("memory from `malloc`".to_owned(), Heap::SIZE)?;
            self.heap = Some((self.allocations.len() - 1, Heap::new(start)));
        }
        Ok(())
    }

    pub fn heap(&self) -> Option<&Heap> {
        self.heap.as_ref().map(|(_, heap)| heap)
    }

    /// The buffer or variable that `address` is in or near.
    #[inline]
    pub fn nearest(&self, address: u64) -> Option<View<'_>> {
        let distance = address.checked_sub(address::GLOBAL_START - address::GLOBAL_STRIDE / 2)?;
        let index = (distance / address::GLOBAL_STRIDE) as usize;
        let Allocation { name, size, words } = self.allocations.get(index)?;
        let mut view = View {
            name,
            start: Self::start(index),
            size: *size,
            words,
            sharing: Sharing::Grid,
        };
        if let Some((heap_index, heap)) = &self.heap
            && *heap_index == index
        {
            let (start, size) = heap.nearest(address)?;
            view = View {
                start,
                size,
                words: &words[(start - view.start) as usize / 4..],
                ..view
            };
        }
        Some(view)
    }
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

struct Region {
    name: String,
    start: u64,
    size: u64,
    first_word: usize,
}

/// The variables of the shared, constant or parameter space: far apart in address, packed in storage.
#[derive(Default)]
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
        self.words += size.div_ceil(4) as usize;
    }

    pub fn bytes(&self) -> u64 {
        self.regions.iter().map(|region| region.size).sum()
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
