//! The allocator behind a kernel's `malloc` and `free`.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::lock;

const ALIGNMENT: u64 = 16;

pub struct Heap {
    start: u64,
    size: u64,
    state: Mutex<State>,
}

struct State {
    /// Sizes by address.
    live: BTreeMap<u64, u64>,
    /// The search for room goes on from here, so that freed memory is reused late and a use after
    /// `free` is noticed.
    next: u64,
}

impl Heap {
    /// CUDA's default.
    pub const DEFAULT_SIZE: u64 = 8 << 20;

    pub fn new(start: u64, size: u64) -> Self {
        Self {
            start,
            size,
            state: Mutex::new(State {
                live: BTreeMap::new(),
                next: start,
            }),
        }
    }

    pub fn allocate(&self, size: u64) -> Option<u64> {
        let mut state = lock(&self.state);
        let address = [state.next, self.start]
            .into_iter()
            .find_map(|from| self.find_room(&state, from, size))?;
        state.live.insert(address, size);
        state.next = Self::after(address, size);
        Some(address)
    }

    fn find_room(&self, state: &State, mut candidate: u64, size: u64) -> Option<u64> {
        let end = self.start + self.size;
        let needed = size.checked_add(ALIGNMENT)?;
        for (&address, &taken) in state.live.range(candidate..) {
            if address - candidate >= needed {
                break;
            }
            candidate = Self::after(address, taken);
        }
        (end.saturating_sub(candidate) >= needed).then_some(candidate)
    }

    /// Leaves a gap, for overruns to fall in.
    fn after(address: u64, size: u64) -> u64 {
        (address + size + ALIGNMENT).next_multiple_of(ALIGNMENT)
    }

    /// Whether `address` was a live allocation.
    pub fn free(&self, address: u64) -> bool {
        lock(&self.state).live.remove(&address).is_some()
    }

    /// The address and size of the live allocation that `address` is in or just past.
    pub fn nearest(&self, address: u64) -> Option<(u64, u64)> {
        let state = lock(&self.state);
        let (&start, &size) = state.live.range(..=address).next_back()?;
        (address < Self::after(start, size)).then_some((start, size))
    }
}
